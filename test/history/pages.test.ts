import { expect, it, jest } from '@jest/globals';
import { sharedServer, working } from '../cli/testing/ledger.js';
import { range } from '../support/api.js';

it('replays and compares each task once when the history takes several answers', async () => {
  const { ledger } = (await sharedServer())();
  const ids = range(50).map((index) => `t${index}`);
  for (const id of ids) {
    const run = await working(ledger, id);
    for (const inputTokens of range(600)) void run.write('usage.reported', { cumulative: { inputTokens } });
    await run.fail('crashed', { retryable: false });
  }
  const [replayed, compared] = [jest.fn(), jest.fn()];

  const singly = await Promise.all(ids.map((task) => ledger.history.replay({ task })));
  expect(await ledger.history.replay({}, { onProgress: replayed })).toEqual({
    tasks: ids.length,
    decisions: singly.reduce((sum, { decisions }) => sum + decisions, 0),
    mismatches: [],
  });
  const policy = { task: { failedRunStatus: 'in_review' } };
  const { tasks } = await ledger.history.diffRules({ policy }, { onProgress: compared });
  expect(tasks.map(({ id }) => id)).toEqual(ids);
  expect(replayed).toHaveBeenCalled();
  expect(compared).toHaveBeenCalled();
});
