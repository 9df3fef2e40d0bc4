import { z } from 'zod';

const words = z.string().min(1);
const disposition = z.enum(['done', 'blocked', 'needs_review', 'yielded']);

/** The structured result that an agent ends a run with. */
export const runResultSchema = z
  .looseObject({
    schema: z.literal('paperclip.run_result.v1'),
    reportedWorkDisposition: disposition,
    summary: words.max(12_000),
    completionClaim: z.looseObject({
      contractRevision: words,
      objectiveSatisfied: z.boolean(),
      criteria: z.array(
        z.looseObject({
          criterionId: words,
          status: z.enum(['satisfied', 'not_satisfied', 'unknown']),
          evidenceRefs: z.array(z.string()),
        }),
      ),
      remainingWork: z.array(z.looseObject({ description: words, blocksCompletion: z.boolean() })),
    }),
    evidence: z.array(z.looseObject({})),
    verification: z.array(z.looseObject({ commandOrCheck: words, status: z.enum(['passed', 'failed', 'not_run']) })),
    attentionRequests: z.array(z.looseObject({ ownerClass: z.enum(['human', 'agent', 'external_system']).optional() })),
    artifacts: z.array(z.looseObject({ kind: words, ref: words, title: z.string().optional() })),
    blocker: z
      .looseObject({
        reasonCode: words,
        owner: z.looseObject({ kind: z.enum(['agent', 'user', 'system', 'external']), name: words }),
        unblockAction: words,
        scope: z.enum(['current_track', 'task_wide']),
      })
      .optional(),
    continuation: z
      .looseObject({
        kind: z.enum(['same_agent', 'retry', 'delegated_issue', 'response_wake', 'monitor']),
        summary: words,
        idempotencyKey: words,
      })
      .optional(),
  })
  .refine((result) => result.reportedWorkDisposition !== 'blocked' || result.blocker !== undefined, {
    path: ['blocker'],
    error: 'a blocked result must name its blocker',
  })
  .refine((result) => result.reportedWorkDisposition !== 'yielded' || result.continuation !== undefined, {
    path: ['continuation'],
    error: 'a yielded result must name its continuation',
  });
export type RunResult = z.infer<typeof runResultSchema>;

export const runTerminalSchema = z.looseObject({
  schema: z.literal('paperclip.prp.terminal.v1'),
  turnTerminalState: z.enum(['completed', 'failed', 'interrupted', 'cancelled']),
  runTerminalState: z.enum(['succeeded', 'failed', 'cancelled']),
  reportedWorkDisposition: disposition,
});
export type RunTerminal = z.infer<typeof runTerminalSchema>;
