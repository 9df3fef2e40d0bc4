import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { verifyRecord } from '../chain.js';
import { NotAnErasureError } from '../guards.js';
import { type Log, LogUnavailableError, startPosition } from '../log.js';
import { streamName } from '../stream-name.js';
import {
  appendAt,
  chain,
  erasure,
  fact,
  follow,
  namesOf,
  output,
  recordedAt,
  revisionsOf,
  wholeLog,
  wholeStream,
  write,
} from './records.js';

/** What every store must do. `open` gives an empty log. Nothing here assumes what a position looks like. */
export function describeLogContract(open: () => Promise<Log>): void {
  let log: Log;
  beforeEach(async () => {
    log = await open();
  });
  afterEach(() => log.close());

  describe('append', () => {
    it('starts empty', async () => {
      const nothing = { records: [], position: startPosition, atEnd: true };
      expect(log.id).toMatch(/^[0-9a-f]{64}$/);
      expect(await log.lastPosition()).toBe(startPosition);
      expect(await log.load('a', 0)).toEqual({ head: null, records: [] });
      expect(await log.readStream('a', wholeStream)).toEqual([]);
      expect([await log.readAll(wholeLog), await log.readAllData(wholeLog)]).toEqual([nothing, nothing]);
    });

    it('reads back exactly what was written, NUL, lone surrogates and __proto__ included', async () => {
      const odd = JSON.parse('{"__proto__":{"a":1},"nul\\u0000":"\\u0000 \\ud83d \\\\u0000 é😀","10":1,"2":"NULL"}');
      const stream = streamName('task', 'ü/%', '{"a",b}');
      const drafts = [{ data: odd, content: odd }, output(''), { data: {} }];
      const { records, position } = await write(log, stream, ...drafts);
      const stored = await log.readStream(stream, wholeStream);

      expect(stored.map(({ position, ...rest }) => rest)).toEqual(
        records.map(({ headerJson, dataJson, ...rest }) => ({ ...rest, format: 1 })),
      );
      expect(stored.map((record, i) => verifyRecord(stored[i - 1]?.hash ?? log.id, record))).toEqual([
        true,
        true,
        true,
      ]);
      expect([stored[2].position, await log.lastPosition()]).toEqual([position, position]);
    });

    it('refuses an expected revision that is too low or too high, and commits its neighbours', async () => {
      await write(log, 'low', output(), output());
      await write(log, 'high', output());
      const results = await Promise.all([
        appendAt(log, 'a', 0, output(), output()),
        appendAt(log, 'low', 1, output(), output()),
        appendAt(log, 'b', 0, output()),
        appendAt(log, 'high', 2, output()),
        appendAt(log, 'missing', 1, output()),
        appendAt(log, 'c', 0, output()),
      ]);

      expect(results.map(({ outcome }) => outcome).join(' ')).toBe(
        'committed conflict committed conflict conflict committed',
      );
      const { records } = await log.readAll(wholeLog);
      expect(namesOf(records).sort()).toEqual(['a@1', 'a@2', 'b@1', 'c@1', 'high@1', 'low@1', 'low@2']);
      const positionOf = (name: string) => records[namesOf(records).indexOf(name)].position;
      expect(results.flatMap((result) => ('position' in result ? result.position : []))).toEqual(
        ['a@2', 'b@1', 'c@1'].map(positionOf),
      );
    });

    it('commits exactly one of several appends at the same revision', async () => {
      const results = await Promise.all([0, 1, 2, 3].map((n) => appendAt(log, 'a', 0, output(n), output(n))));
      const winners = [0, 1, 2, 3].filter((n) => results[n].outcome === 'committed');
      expect(winners).toHaveLength(1);
      const stored = await log.readStream('a', wholeStream);
      expect(stored.map(({ content }) => content?.text)).toEqual([`${winners[0]}`, `${winners[0]}`]);
    });

    it('rejects a malformed append, and commits its neighbour', async () => {
      const [record] = chain('a', { revision: 0, hash: log.id }, [output()]);
      const results = await Promise.allSettled([
        log.append('a', 0, []),
        log.append('other', 0, [record]),
        log.append('a', 1, [record]),
        log.append('a', 0, [{ ...record, content: { salt: '00'.repeat(16), text: '"\0"' } }]),
        appendAt(log, 'b', 0, output()),
      ]);
      expect(results.map((result) => (result.status === 'rejected' ? result.reason.name : 'ok')).join(' ')).toBe(
        'RangeError RangeError RangeError RangeError ok',
      );
    });

    it('finishes the appends under way when it closes, and refuses later ones', async () => {
      const underWay = appendAt(log, 'a', 0, output());
      await log.close();
      expect(await Promise.race([underWay, 'pending'])).toEqual({ outcome: 'committed', position: expect.any(String) });
      await expect(appendAt(log, 'b', 0, output())).rejects.toThrow(LogUnavailableError);
    });
  });

  describe('reading a stream', () => {
    it('loads the head, and only the records with data after a revision', async () => {
      const { records } = await write(log, 'a', fact({ n: 1 }), output(), fact({ n: 3 }), output());
      await write(log, 'b', fact());
      const [all, later, none, missing] = await Promise.all([
        log.load('a', 0),
        log.load('a', 1),
        log.load('a', 4),
        log.load('c', 0),
      ]);

      const head = { revision: 4, hash: records[3].hash, recordedAt };
      const outlines = await log.readOutlines('a', wholeStream);
      expect(outlines).toEqual(records.map(({ header, data }) => ({ position: expect.any(String), header, data })));
      expect(all).toEqual({ head, records: [outlines[0], outlines[2]] });
      expect(later).toEqual({ head, records: [outlines[2]] });
      expect(none).toEqual({ head, records: [] });
      expect(missing).toEqual({ head: null, records: [] });
    });

    it('sees every acknowledged append, while other loads are under way', async () => {
      const writeAndLoad = async (stream: string) => {
        const seen = [];
        for (let revision = 0; revision < 20; revision++) {
          const earlier = log.load(stream, 0);
          await appendAt(log, stream, revision, fact());
          seen.push((await log.load(stream, 0)).head?.revision);
          await earlier;
        }
        return seen;
      };
      const expected = Array.from({ length: 20 }, (_, index) => index + 1);
      expect(await Promise.all(['a', 'b', 'c'].map(writeAndLoad))).toEqual([expected, expected, expected]);
    });

    it('pages by revision and count', async () => {
      await write(log, 'a', ...Array(6).fill(output()));
      const ranges = [
        { afterRevision: 1, limit: 2 },
        { afterRevision: 2, throughRevision: 5, limit: 9 },
        { afterRevision: 6, limit: 9 },
      ];
      const pages = await Promise.all(ranges.map((range) => log.readStream('a', { ...wholeStream, ...range })));
      const outlines = await Promise.all(ranges.map((range) => log.readOutlines('a', range)));
      expect(pages.map(revisionsOf)).toEqual([[2, 3], [3, 4, 5], []]);
      expect(outlines.map(revisionsOf)).toEqual([[2, 3], [3, 4, 5], []]);
    });

    it.each([
      [1, [1]],
      [199, [1, 2]],
      [200, [1, 2, 3]],
      [300, [1, 2, 3, 4]],
    ])('ends a page at %i bytes, but never before its first record', async (maxBytes, revisions) => {
      const hundredBytes = output('é'.repeat(49));
      await write(log, 'a', hundredBytes, { data: {} }, hundredBytes, hundredBytes);
      expect(revisionsOf(await log.readStream('a', { ...wholeStream, maxBytes }))).toEqual(revisions);
      const page = await log.readAll({ ...wholeLog, maxBytes });
      expect(revisionsOf(page.records)).toEqual(revisions);
      expect([page.position, page.atEnd]).toEqual([page.records.at(-1)?.position, revisions.length === 4]);
    });

    it('reads chosen revisions once each, in ascending order', async () => {
      await write(log, 'a', ...Array(11).fill(output()));
      const stored = await log.readStream('a', wholeStream);
      expect(await log.readRevisions('a', [10, 2, 99, 2, 0])).toEqual([stored[1], stored[9]]);
      expect(await log.readRevisions('a', [])).toEqual([]);
    });
  });

  describe('reading the whole log', () => {
    it('pages in commit order, with positions that sort as strings', async () => {
      for (let turn = 0; turn < 6; turn++) for (const stream of ['b', 'a']) await write(log, stream, output());
      const first = await log.readAll({ ...wholeLog, limit: 3 });
      const rest = await log.readAll({ ...wholeLog, after: first.position });
      const positions = [...first.records, ...rest.records].map(({ position }) => position);

      expect([namesOf(first.records), first.atEnd]).toEqual([['b@1', 'a@1', 'b@2'], false]);
      expect([namesOf(rest.records).join(' '), rest.atEnd]).toEqual(['a@2 b@3 a@3 b@4 a@4 b@5 a@5 b@6 a@6', true]);
      expect([...new Set(positions)].sort()).toEqual(positions);
      expect(positions.filter((position) => !log.isPosition(position))).toEqual([]);
      expect(['x', '-1', `${positions[0]}\n`].filter((text) => log.isPosition(text))).toEqual([]);
      const beyond = await log.readAll({ ...wholeLog, after: rest.position });
      expect(beyond).toEqual({ records: [], position: rest.position, atEnd: true });
    });

    it('skips plain output when asked for data, and moves past it', async () => {
      const { position } = await write(log, 'a', fact(), output(), fact(), fact(), output());
      const outlines = await log.readOutlines('a', wholeStream);
      const first = await log.readAllData({ after: startPosition, limit: 2 });
      expect(first).toEqual({ records: [outlines[0], outlines[2]], position: outlines[2].position, atEnd: false });
      const rest = await log.readAllData({ after: first.position, limit: 2 });
      expect(rest).toEqual({ records: [outlines[3]], position, atEnd: true });
    });

    it('lists streams by their first records, in the order they began', async () => {
      await write(log, 'b', fact(), fact());
      await write(log, 'a', output(), fact());
      await write(log, 'b', fact());
      const { position } = await write(log, 'c', fact(), output());
      const first = await log.readFirstRecords({ after: startPosition, limit: 2 });
      const rest = await log.readFirstRecords({ after: first.position, limit: 2 });
      const places = ({ records }) => records.map(({ header }) => [header.stream, header.revision]);
      expect([places(first), first.atEnd]).toEqual([
        [
          ['b', 1],
          ['a', 1],
        ],
        false,
      ]);
      expect([places(rest), rest.atEnd, rest.position]).toEqual([[['c', 1]], true, position]);
    });

    it('lets a follower see every record once', async () => {
      const following = follow(log, 120);
      const writers = ['a', 'b', 'c', 'd'].map(async (stream) => {
        for (let revision = 0; revision < 30; revision += 2) await appendAt(log, stream, revision, output(), fact());
      });
      await Promise.all(writers);
      expect(await following).toEqual((await log.readAll(wholeLog)).records);
    });

    it('waits until there is a later record, the signal aborts or the log closes', async () => {
      const { position } = await write(log, 'a', output());
      const never = new AbortController().signal;
      const aborting = new AbortController();
      await log.waitForRecords(startPosition, never);
      await log.waitForRecords(position, AbortSignal.abort());
      const woken = log.waitForRecords(position, never);
      const aborted = log.waitForRecords(position, aborting.signal);
      expect(await Promise.race([woken, aborted, sleep(150, 'waiting')])).toBe('waiting');

      aborting.abort();
      await aborted;
      const second = await write(log, 'a', output());
      expect(await Promise.race([woken, sleep(0, 'waiting')])).toBeUndefined();
      const closed = log.waitForRecords(second.position, never);
      await log.close();
      await closed;
    });
  });

  describe('readGrowth', () => {
    it("gives each stream's head before and after a stretch, in the order of their last records", async () => {
      const first = await write(log, 'a', fact(), output());
      await write(log, 'a', output());
      const b = await write(log, 'b', fact());
      const a = await write(log, 'a', output());
      const ofB = { stream: 'b', from: { revision: 0, hash: null }, to: { revision: 1, hash: b.records[0].hash } };
      const from = { revision: 2, hash: first.records[1].hash };
      const ofA = { stream: 'a', from, to: { revision: 4, hash: a.records[0].hash } };

      const page = await log.readGrowth({ after: first.position, limit: 100 });
      expect(page).toMatchObject({ streams: [ofB, ofA], atEnd: true });
      expect(await log.readGrowth({ after: page.position, limit: 100 })).toMatchObject({ streams: [], atEnd: true });
      const short = await log.readGrowth({ after: first.position, limit: 2 });
      expect(short).toMatchObject({ streams: [{ from, to: { revision: 3 } }, ofB], atEnd: false });
    });
  });

  describe('erase', () => {
    it('removes the content of the earlier revisions that are named, and nothing else', async () => {
      await write(log, 'b', output());
      await write(log, 'a', output(), fact(), fact(), erasure(1, 3, 5, 99, '2', 1.5, '\0'), output());
      const before = (await log.readAll(wholeLog)).records;
      await log.erase('a', 4);
      await log.erase('a', 4);

      const after = (await log.readAll(wholeLog)).records;
      expect(after).toEqual(before.map((record, i) => ([1, 3].includes(i) ? { ...record, content: null } : record)));
      expect(verifyRecord(log.id, after[1])).toBe(true);
    });

    it.each([2, 3, 4])('refuses revision %i, which is not an erasure', async (revision) => {
      await write(log, 'a', output(), fact({ revisions: [1] }), { type: 'content.erased', data: {} });
      await expect(log.erase('a', revision)).rejects.toThrow(NotAnErasureError);
      expect((await log.readRevisions('a', [1]))[0].content?.text).toBe('"output"');
    });
  });
}
