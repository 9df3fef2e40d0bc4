import { describe, expect, it } from '@jest/globals';
import { completePolicy, defaultPolicy, partialPolicySchema, policySchema } from './policy.js';

describe('a written policy', () => {
  it('takes the default for every key that it leaves out', () => {
    expect(completePolicy(partialPolicySchema.parse({}))).toEqual(defaultPolicy);
    expect(completePolicy(partialPolicySchema.parse({ task: { maxAutomaticRuns: 0 } }))).toEqual({
      ...defaultPolicy,
      task: { maxAutomaticRuns: 0, failedRunStatus: 'blocked' },
    });
  });

  it('can set every key, and its lists replace the default ones', () => {
    const written = {
      provider: { maxAttempts: 1, retryDelayMs: 0, permanentCodes: ['no_credit'] },
      task: { maxAutomaticRuns: 2, failedRunStatus: 'in_review' },
      resume: { window: 3, skipUnstartedFollowUps: false },
      replacement: { drivers: [], delayMs: 4 },
      finalization: { maxFailures: 5, retryDelayMs: 6, contentionDelaysMs: [7], retrySavedResult: false },
      controller: { silenceMs: 8 },
    };
    expect(completePolicy(partialPolicySchema.parse(written))).toEqual(written);
  });

  it.each<[string, object]>([
    ['provider.maxAttempts', { provider: { maxAttempts: 0 } }],
    ['provider.retryDelayMs', { provider: { retryDelayMs: '30s' } }],
    ['provider.permanentCodes.0', { provider: { permanentCodes: ['free text'] } }],
    ['task.failedRunStatus', { task: { failedRunStatus: 'done' } }],
    ['resume.window', { resume: { window: 1.5 } }],
    ['replacement.delayMs', { replacement: { delayMs: -1 } }],
    ['finalization.contentionDelaysMs.1', { finalization: { contentionDelaysMs: [1, 1e15] } }],
    ['controller.silenceMs', { controller: { silenceMs: 0 } }],
  ])('is refused with a bad %s, which the error names', (key, written) => {
    expect(partialPolicySchema.safeParse(written).error?.issues.map(({ path }) => path.join('.'))).toEqual([key]);
  });

  it('is refused with a key that this version does not know', () => {
    const { error } = partialPolicySchema.safeParse({ provider: { maxAttempt: 3 }, budget: {} });
    expect(error?.issues.map(({ message }) => message)).toEqual([
      'Unrecognized key: "maxAttempt"',
      'Unrecognized key: "budget"',
    ]);
  });
});

describe('a stored policy', () => {
  it('is whole, and is never given a default', () => {
    expect(policySchema.parse(defaultPolicy)).toEqual(defaultPolicy);
    const { error } = policySchema.safeParse({ ...defaultPolicy, controller: {} });
    expect(error?.issues.map(({ path }) => path)).toEqual([['controller', 'silenceMs']]);
  });
});
