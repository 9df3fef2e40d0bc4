import { describe, expect, it } from '@jest/globals';
import { completePolicy } from '@runledger/protocol';
import { crashed, given } from '../../../domain/src/testing/index.js';
import { runCase } from './run.js';

const { log: records, context, rules } = given(crashed);
const saved = { format: 1, task: 't1', rules: rules.id, policies: { [rules.id]: rules.policy }, context, records };
const expecting = (expected: object, more = {}) => ({ ...saved, expect: expected, ...more });

describe('a case', () => {
  it('expects only the keys that it names, and whole lists', () => {
    expect(runCase(expecting({ status: 'blocked', resume: { skipped: [] }, replays: true }))).toEqual([]);
    expect(runCase(expecting({ retry: { allowed: false }, resume: { skipped: ['r0'] } }))).toEqual([
      { path: 'retry.allowed', expected: false, actual: true },
      { path: 'resume.skipped', expected: ['r0'], actual: [] },
    ]);
  });

  it('is judged under the policy that is given', () => {
    expect(
      runCase(expecting({ status: 'blocked' }), completePolicy({ task: { failedRunStatus: 'in_review' } })),
    ).toEqual([{ path: 'status', expected: 'blocked', actual: 'in_review' }]);
  });

  it('fails on a misspelt key, even if it expects null', () => {
    expect(runCase(expecting({ staus: null }))).toEqual([{ path: 'staus', expected: null, actual: undefined }]);
  });

  it('fails when its decisions no longer replay', () => {
    expect(runCase(expecting({ replays: true }, { records: records.slice(0, -1) }))).toEqual([
      { path: 'replays', expected: true, actual: false },
    ]);
  });

  it.each([
    ['expects nothing', expecting({})],
    ['needs a newer Runledger', expecting({ status: 'blocked' }, { format: 2 })],
    ['names none of the policies', expecting({ status: 'blocked' }, { rules: 'other' })],
    ['not as they were saved', expecting({ status: 'blocked' }, { records: [null] })],
    ['not as they were saved', expecting({ status: 'todo' }, { records: [] })],
    ['expected object', []],
  ])('is refused: %s', (cause, document) => {
    expect(runCase(document)).toMatchObject({ detail: expect.stringContaining(cause) });
  });
});
