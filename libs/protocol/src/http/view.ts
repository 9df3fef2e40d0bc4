import { z } from 'zod';
import { checkpointSchema } from '../facts.js';
import { count, revision, time } from '../scalars.js';

export const statusSchema = z.enum(['todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled']);
export type Status = z.infer<typeof statusSchema>;

export const presentationStateSchema = z.enum([
  'working',
  'waiting',
  'waiting_for_user',
  'retry_scheduled',
  'failed',
  'resolved',
]);
export type PresentationState = z.infer<typeof presentationStateSchema>;

export const retryStrategySchema = z.enum(['continue', 'fresh_session', 'finalize_result']);
export type RetryStrategy = z.infer<typeof retryStrategySchema>;

const stopBasisSchema = z.enum(['proved', 'attested', 'succeeded', 'no_process']);
export type StopBasis = z.infer<typeof stopBasisSchema>;

const reason = z.string().describe('A stable reason code.');
const evidence = z.array(revision).describe('The revisions of the records that this answer rests on.');

export const usageSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  costUsd: z.number().nullable().describe('Null until a provider reports a cost.'),
});
export type Usage = z.infer<typeof usageSchema>;

export const resumeSchema = z.object({
  runId: z.string().nullable(),
  usable: z.boolean(),
  reason,
  skipped: z.array(z.string()),
  checkpoint: checkpointSchema.optional().describe('The provider session to resume. Given only when usable.'),
  evidence,
});
export type Resume = z.infer<typeof resumeSchema>;

const nextSchema = z.object({
  actor: z.enum(['user', 'operator', 'controller', 'task']).describe('"task" is another task, named by taskId.'),
  action: z.enum([
    'assign',
    'message',
    'answer',
    'retry',
    'resume',
    'attest',
    'release',
    'set_status',
    'edit_dependencies',
    'start_run',
    'finish_run',
    'acknowledge_stop',
    'finalize',
    'finish',
  ]),
  dueAt: time.optional(),
  taskId: z.string().optional().describe('The task to act on, when it is not this one.'),
  runId: z.string().optional().describe('The run to attest.'),
  requestId: z.string().optional().describe('The request to answer.'),
});
export type Next = z.infer<typeof nextSchema>;

export const runStateSchema = z.enum([
  'running',
  'retry_scheduled',
  'succeeded',
  'failed',
  'timed_out',
  'interrupted',
  'cancelled',
]);

const runViewSchema = z.object({
  id: z.string(),
  agent: z.string(),
  state: runStateSchema,
  attempts: count,
  generation: count,
  startedAt: time,
  endedAt: time.nullable(),
  stopBasis: stopBasisSchema.nullable().describe('Why the run before this one was known to have stopped.'),
  failure: z.object({ code: reason, originalCode: reason }).nullable(),
  finalization: z.object({
    phase: z.enum(['pending', 'retryable_failure', 'terminal_failure', 'committed']),
    failures: count,
    reason: reason.optional(),
    dueAt: time.optional(),
  }),
});
export type RunView = z.infer<typeof runViewSchema>;

const requestKind = z.enum(['question', 'approval']);
export type RequestKind = z.infer<typeof requestKind>;

/** What the rules say about a task. It holds no free text. */
export const answersSchema = z.object({
  rules: z.string().describe('The id of the policy that gave these answers.'),
  mirror: z
    .object({ system: z.string(), status: z.string().describe('As that system spells it.'), asOf: time })
    .optional()
    .describe('Set for an imported task. It takes no commands: "retry" and "next" are to be done in that system.'),
  assignee: z.string().nullable(),
  workspace: z.string().nullable(),
  parent: z.string().nullable(),
  blockedBy: z.array(z.string()),
  createdAt: time,
  status: statusSchema,
  statusVersion: revision.describe('The revision that set the status.'),
  statusReason: reason,
  presentation: z.object({
    state: presentationStateSchema,
    reason,
    since: time,
    step: z.literal('finishing_recovery').optional(),
    stuck: z.boolean(),
    evidence,
  }),
  retry: z.object({ allowed: z.boolean(), strategy: retryStrategySchema.nullable(), reason, evidence }),
  resume: resumeSchema,
  next: nextSchema.nullable().describe('Who must do what. Null for a closed task.'),
  pendingMessages: count,
  requests: z.array(z.object({ id: z.string(), kind: requestKind, runId: z.string(), revision })),
  usage: usageSchema,
  runs: z.array(runViewSchema).describe('Oldest first.'),
});
export type Answers = z.infer<typeof answersSchema>;

const erasable = z.string().nullable().describe('Null once erased.');

export const taskViewSchema = z
  .object({
    id: z.string(),
    title: erasable,
    description: z.string().nullable(),
    revision,
    ...answersSchema.shape,
    requests: z.array(answersSchema.shape.requests.element.extend({ prompt: erasable })),
    blocker: z
      .object({ owner: z.string(), unblockAction: z.string() })
      .optional()
      .describe('Whom the agent waits for, while its own block stands.'),
  })
  .meta({ id: 'TaskView' });
export type TaskView = z.infer<typeof taskViewSchema>;

export const taskSummarySchema = z
  .object({
    id: z.string(),
    title: erasable,
    ...answersSchema.omit({ runs: true, requests: true }).shape,
    lastRun: runViewSchema.nullable(),
  })
  .meta({ id: 'TaskSummary' });
export type TaskSummary = z.infer<typeof taskSummarySchema>;
