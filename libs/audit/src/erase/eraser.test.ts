import { describe, expect, it, jest } from '@jest/globals';
import { canonicalJson } from '@runledger/protocol';
import fc from 'fast-check';
import { fill } from '../../../../test/bench/fill.js';
import { Eraser } from '../index.js';
import { faultOf, rig, signal } from '../testing/rig.js';
import { Matcher } from './matcher.js';
import { MissingContent } from './missing-content.js';

const record = (revision: number, type: string, content: unknown, data: object | null = null) =>
  ({
    header: { stream: 's', revision, type, author: {} },
    data,
    commitment: data ? null : 'c',
    content: content === null ? null : { text: canonicalJson(content) },
  }) as never;

describe('an erasure', () => {
  it('is finished by the next process after a crash between its record and the removal', async () => {
    const { log, ledger, pool, task, erase, whole } = await rig();
    await task('a', 'A secret');
    jest.spyOn(log, 'erase').mockRejectedValueOnce(new Error('Crashed'));
    await expect(erase({ task: 'a' })).rejects.toThrow('Crashed');
    expect(await whole()).toMatch(/A secret[^]*content\.erased/);
    await Eraser.open(ledger, pool);
    expect(await whole()).not.toContain('A secret');
    expect(await faultOf(await whole())).toBeUndefined();
    expect((await pool.query('SELECT FROM runledger.pending_erasures')).rowCount).toBe(0);
  });

  it('finds nothing the second time, and keeps its reason', async () => {
    const { task, erase, whole } = await rig();
    await task('a');
    expect([(await erase({ task: 'a' })).records, (await erase({ task: 'a' })).records]).toEqual([1, 0]);
    expect(await whole()).toContain('Asked for');
  });

  it('keeps to one tenant unless told otherwise, and counts what is permanent', async () => {
    const { task, erase } = await rig();
    await task('for jane', 'Call jane');
    await task('b', 'Call jane', 'other');
    expect(await erase({ match: 'jane', dryRun: true })).toMatchObject({ records: 1, permanent: 2 });
    expect(await erase({ match: 'jane', allTenants: true })).toMatchObject({ records: 2 });
  });
});

it('retention erases old plain output, once, and nothing else', async () => {
  let now = '2027-01-01T00:00:00.000Z';
  const { ledger, eraser, whole } = await rig(undefined, { clock: () => now });
  await fill(ledger, { records: 1, prefix: 'old', outputPerRun: 4 });
  now = '2027-01-20T00:00:00.000Z';
  await fill(ledger, { records: 1, prefix: 'new', outputPerRun: 4 });
  const erased = async () =>
    (await whole())
      .split('\n')
      .filter((line) => /"commitment":".*"content":null/.test(line))
      .map((line) => JSON.parse(line).header)
      .map(({ stream, type }) => `${stream} ${type}`);

  await eraser.expireOutput(30, signal);
  expect(await erased()).toEqual([]);
  now = '2027-02-01T00:00:00.000Z';
  await eraser.expireOutput(30, signal);
  await eraser.expireOutput(30, signal);
  expect(await erased()).toEqual(Array(4).fill('task-default/old-0 item.delta'));
  expect((await whole()).match(/"by":"retention"/g)).toHaveLength(1);
  expect(await faultOf(await whole())).toBeUndefined();
});

describe('matching text', () => {
  it.each([
    ['a "quoted"\nline', { body: 'is a "quoted"\nline' }, true],
    ['a "b"', { output: JSON.stringify({ name: 'a "b"' }) }, true],
    ['jane@example.com', { 'jane@example.com': 1 }, true],
    ['5551234', { phone: 5551234 }, true],
    ['nick', { body: '\nick' }, false],
    ['Jane', { body: 'jane' }, false],
  ])('%j in %j is %s', (text, content, isFound) => {
    expect(new Matcher(text).revisionsIn(record(1, 'task.message_sent', content))).toEqual(isFound ? [1] : []);
  });

  it('takes just the deltas that hold a part of it, however it was split and whatever came between', () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 30 }), (lengths) => {
        const matcher = new Matcher('Jane Roe');
        const [found, expected] = [new Set(), []];
        let at = 0;
        for (const [index, length] of lengths.entries()) {
          const text = 'Dear Jane, ask Jane Roe today'.slice(at, at + length);
          if (at < 23 && at + length > 15) expected.push(index * 2);
          at += length;
          const revisions = matcher.revisionsIn(record(index * 2, 'item.delta', { itemId: 'a', payload: { text } }));
          for (const revision of revisions) found.add(revision);
          matcher.revisionsIn(record(index * 2 + 1, 'item.delta', { itemId: 'b', payload: { text: '.' } }));
        }
        expect([...found]).toEqual(expected);
      }),
    );
  });
});

it('missing content is accounted for only by a later erasure that names it', () => {
  const step = fc.oneof(fc.boolean(), fc.array(fc.integer({ min: 0, max: 14 }), { maxLength: 20 }));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 14, size: 'max' }), (steps) => {
      const missing = new MissingContent();
      let left: number[] = [];
      for (const [index, given] of steps.entries()) {
        const isErasure = Array.isArray(given);
        missing.add(
          isErasure
            ? record(index + 1, 'content.erased', null, { revisions: given })
            : record(index + 1, 'x', given ? 'text' : null),
        );
        if (isErasure) left = left.filter((revision) => !given.includes(revision));
        else if (!given) left.push(index + 1);
        expect(missing.first).toBe(left[0]);
      }
    }),
    { numRuns: 500 },
  );
});
