import { z } from 'zod';
import { code } from './scalars.js';

const yearMs = 365 * 24 * 60 * 60 * 1000;
const delayMs = z.int().min(0).max(yearMs);
const budget = z.int().min(1).max(1000);

/** A whole policy, as it is stored and digested. It has no defaults, so a stored policy never changes meaning. */
export const policySchema = z.strictObject({
  provider: z.strictObject({ maxAttempts: budget, retryDelayMs: delayMs, permanentCodes: z.array(code).max(1000) }),
  task: z.strictObject({
    maxAutomaticRuns: z.int().min(0).max(1000),
    failedRunStatus: z.enum(['blocked', 'in_review']),
  }),
  resume: z.strictObject({ window: budget, skipUnstartedFollowUps: z.boolean() }),
  replacement: z.strictObject({ drivers: z.array(code).max(100), delayMs }),
  finalization: z.strictObject({
    maxFailures: budget,
    retryDelayMs: delayMs,
    contentionDelaysMs: z.array(delayMs).max(100),
    retrySavedResult: z.boolean(),
  }),
  controller: z.strictObject({ silenceMs: z.int().min(1).max(yearMs) }),
});
export type Policy = z.infer<typeof policySchema>;

export const defaultPolicy: Policy = {
  provider: {
    maxAttempts: 3,
    retryDelayMs: 30_000,
    permanentCodes: [
      'native_provider_model_rejected',
      'native_provider_approval_required',
      'native_provider_usage_limit',
      'native_event_replay_conflict',
    ],
  },
  task: { maxAutomaticRuns: 10, failedRunStatus: 'blocked' },
  resume: { window: 32, skipUnstartedFollowUps: true },
  replacement: { drivers: ['codex', 'claude', 'command'], delayMs: 30_000 },
  finalization: {
    maxFailures: 3,
    retryDelayMs: 30_000,
    contentionDelaysMs: [120_000, 600_000],
    retrySavedResult: true,
  },
  controller: { silenceMs: 1_200_000 },
};

const { shape } = policySchema;

/** A policy as people write it: any key may be left out, and takes today's default. */
export const partialPolicySchema = z
  .strictObject({
    provider: shape.provider.partial(),
    task: shape.task.partial(),
    resume: shape.resume.partial(),
    replacement: shape.replacement.partial(),
    finalization: shape.finalization.partial(),
    controller: shape.controller.partial(),
  })
  .partial();
export type PartialPolicy = z.infer<typeof partialPolicySchema>;

export function completePolicy(partial: PartialPolicy): Policy {
  return {
    provider: { ...defaultPolicy.provider, ...partial.provider },
    task: { ...defaultPolicy.task, ...partial.task },
    resume: { ...defaultPolicy.resume, ...partial.resume },
    replacement: { ...defaultPolicy.replacement, ...partial.replacement },
    finalization: { ...defaultPolicy.finalization, ...partial.finalization },
    controller: { ...defaultPolicy.controller, ...partial.controller },
  };
}
