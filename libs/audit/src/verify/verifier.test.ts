import { describe, expect, it } from '@jest/globals';
import { commitTo, recordHash } from '@runledger/log';
import { completePolicy } from '@runledger/protocol';
import fc from 'fast-check';
import { fill } from '../../../../test/bench/fill.js';
import { auditBundle, exportLog, exportTasks, verifyBundle } from '../index.js';
import { faultOf, person, rig, signal, verify } from '../testing/rig.js';

async function sample() {
  const made = await rig();
  await fill(made.ledger, { records: 40, outputPerRun: 3 });
  await made.task('odd/é', 'NUL \0, a lone \ud800, \ufffd, 😀 and ","commitment":null');
  await made.seal();
  await made.task('gone');
  await made.erase({ task: 'gone' });
  await made.seals.keys.rotate({ kind: 'person', id: 'p1' });
  return { ...made, kept: await made.seal() };
}

describe('a bundle', () => {
  it.each(['whole', 'part'] as const)(
    '(%s) fails when any byte of a record is changed',
    async (kind) => {
      const made = await sample();
      const bundle = Buffer.from(await made[kind]());
      expect(await verify(bundle)).toMatchObject({ ok: true, unsealed: 0, withoutContent: 1 });
      const offsets = [...bundle.toString('latin1').matchAll(/^\{"format".*\n/gm)].flatMap(({ index, 0: line }) =>
        Array.from({ length: line.length }, (_, offset) => index + offset),
      );
      const masks = fc.oneof(fc.constantFrom(1, 2, 4, 8, 16, 32, 64, 128), fc.integer({ min: 1, max: 255 }));
      await fc.assert(
        fc.asyncProperty(fc.noBias(fc.nat(offsets.length - 1)), masks, async (pick, mask) => {
          const changed = Buffer.from(bundle);
          changed[offsets[pick]] ^= mask;
          return !(await verify(changed)).ok;
        }),
        { numRuns: Number(process.env.RUNLEDGER_FLIPS ?? 300) },
      );
    },
    600_000,
  );

  it('gives a verdict, and never an exception, whatever is done to its lines', async () => {
    const made = await sample();
    const whole = (await made.whole()).split('\n');
    const lines = [...whole, ...(await made.part()).split('\n')];
    const line = fc.oneof(fc.constantFrom(...lines), fc.json(), fc.string());
    await fc.assert(
      fc.asyncProperty(fc.nat(whole.length - 6), fc.array(line), async (kept, added) => {
        const { ok, faults } = await verify([...lines.slice(0, kept), ...added].join('\n'));
        return !ok && faults.length > 0;
      }),
    );
  });

  it('gives a verdict on any record that a forger has hashed correctly', async () => {
    const { ledger, log, whole } = await rig();
    await fill(ledger, { records: 1, outputPerRun: 1 });
    const bundle = (await whole()).trim().split('\n');
    const fieldsOf = (value): [object, string][] =>
      Object.entries(value ?? {}).flatMap(([key, inner]) => [
        [value, key],
        ...(typeof inner === 'object' ? fieldsOf(inner) : []),
      ]);
    await fc.assert(
      fc.asyncProperty(fc.noBias(fc.nat()), fc.jsonValue({ maxDepth: 1 }), async (pick, value) => {
        const lines = bundle.map((line) => JSON.parse(line));
        const records = lines.filter((line) => 'header' in line);
        const fields = records.flatMap((record) => [
          ...fieldsOf(record.header),
          ...fieldsOf(record.data),
          [record, 'content'],
        ]);
        const [holder, key] = fields[pick % fields.length];
        holder[key] = value;
        const heads = new Map();
        for (const record of records) {
          const { header, data, salt, content: text } = record;
          if (salt && typeof text === 'string') record.commitment = commitTo({ salt, text });
          record.hash = recordHash(
            heads.get(header.stream) ?? log.id,
            JSON.stringify(header),
            JSON.stringify(data),
            record.commitment,
          );
          heads.set(header.stream, record.hash);
        }
        const { ok, verification, invariants } = await auditBundle(
          [lines.map((line) => JSON.stringify(line)).join('\n')],
          {},
        );
        return ok === (verification.faults.length + invariants.violations.length === 0);
      }),
      { numRuns: Number(process.env.RUNLEDGER_FLIPS ?? 300) },
    );
  }, 600_000);

  it.each(['whole', 'part'] as const)('(%s) cannot hold a stream twice', async (kind) => {
    const made = await sample();
    const lines = (await made[kind]()).trim().split('\n');
    const { end } = JSON.parse(lines.pop());
    const again = lines.filter((line) => line.includes('"stream":"task-default/gone"'));
    const bundle = [...lines, ...again, JSON.stringify({ end: { records: end.records + again.length } })].join('\n');
    expect((await verify(bundle, [made.key], made.kept)).faults).toMatchObject([
      { code: 'record_out_of_place', stream: 'task-default/gone', revision: 1 },
    ]);
  });

  it('cannot say one thing and hash as another', async () => {
    const bundle = await (await sample()).whole();
    const doubled = bundle.replace(
      /("type":"task.created"\},"data":\{.*?\}),"commitment"/,
      '$1,"data":{},"commitment"',
    );
    expect([doubled === bundle, await faultOf(doubled)]).toEqual([false, 'bundle_malformed']);
  });

  it('reads the same with a BOM, CRLF, blank lines, no last newline, and in chunks of any size', async () => {
    const { whole, kept, key } = await sample();
    const bundle = await whole();
    const saved = Buffer.from(`\ufeff${bundle.trimEnd().replaceAll('\n', '\r\n\r\n')}`);
    const expected = await verify(bundle);
    const chunks = Array.from({ length: Math.ceil(saved.length / 7) }, (_, n) => saved.subarray(n * 7, n * 7 + 7));
    expect(await verifyBundle(chunks)).toEqual(expected);
    expect(await faultOf(bundle, [key], `\ufeff${kept.replaceAll('\n', '\r\n')}`)).toBeUndefined();
  });

  it('is refused at once when a line has no end', async () => {
    function* endless() {
      for (;;) yield Buffer.alloc(1024 * 1024, 'x');
    }
    expect((await verifyBundle(endless())).faults).toMatchObject([{ code: 'bundle_malformed', line: 1 }]);
  });

  it("of a tenant holds nothing of another's, and fails without a record that its proof promises", async () => {
    const { task, seal, part } = await rig();
    await task('mine');
    await task('theirs', 'A secret', 'other');
    await seal();
    const bundle = await part();
    expect(bundle).not.toMatch(/theirs|secret|other/);
    const cut = bundle.replace(/^\{"format".*"revision":2,"stream":"task-default\/mine".*\n/m, '');
    expect((await verify(cut)).faults).toMatchObject([{ code: 'record_missing', revision: 2 }]);
    expect(await faultOf(bundle.replace('"index":1', '"index":0'))).toBe('proof_invalid');
    expect(await faultOf(bundle.replace('"tenant":"default"', '"tenant":"other"'))).toBe('record_out_of_place');
  });

  it('of tasks has a policy that was activated while it was being exported', async () => {
    const { ledger, task, seal, seals } = await rig();
    await seal();
    let bundle = '';
    for await (const piece of exportTasks(seals, { tenant: 'default' }, { content: true, signal })) {
      bundle += piece;
      if (!piece.includes('rules.activated') || ledger.rules.history.length > 1) continue;
      await ledger.rules.activate(person.author, completePolicy({ resume: { window: 1 } }));
      await task('a');
    }
    expect(await verify(bundle)).toMatchObject({ ok: true, decisions: 1 });
  });

  it('stays valid when content is erased while it is being exported', async () => {
    const { task, seal, seals, erase } = await rig();
    await task('a', 'A secret');
    await seal();
    let bundle = '';
    for await (const piece of exportLog(seals, { content: true, signal })) {
      if (bundle === '') await erase({ task: 'a' });
      bundle += piece;
    }
    expect(await verify(bundle)).toMatchObject({ ok: true, withoutContent: 1, unsealed: 1 });
  });
});

describe('the report', () => {
  it('leaves nothing unproved only with a key, a kept checkpoint, content and no unsealed record', async () => {
    const { whole, part, key, kept, task } = await sample();
    const gaps = async (...given: Parameters<typeof verify>) => (await verify(...given)).notProved;
    const about = (...words: string[]) => words.map((word) => expect.stringContaining(word));
    expect(await gaps(await whole(), [key], kept)).toEqual([]);
    expect(await gaps(await whole())).toEqual(about('came from the bundle itself', 'No kept checkpoint'));
    expect(await gaps(await whole(false), [key], kept)).toEqual(about('Content was left out'));
    expect(await whole(false)).not.toMatch(/"(salt|content)":"/);
    expect(await gaps(await part(), [key], kept)).toEqual(about('part of a log'));
    await task('late');
    expect(await gaps(await whole(), [key], kept)).toEqual(
      about('Not sealed, so anyone could have written them: 2 records'),
    );
  });

  it('fails a log with no seal only when a key was given', async () => {
    const { whole, key } = await rig();
    expect([await faultOf(await whole()), await faultOf(await whole(), [key])]).toEqual([undefined, 'key_untrusted']);
  });
});
