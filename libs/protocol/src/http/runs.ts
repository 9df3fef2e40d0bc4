import { z } from 'zod';
import { factSchema } from '../facts.js';
import { limits } from '../limits.js';
import { prpEventSchema } from '../prp/event.js';
import { count, id, pathId, revision, time } from '../scalars.js';
import { flag, pageSize, paged, readers, route } from './route.js';
import { resumeSchema, statusSchema } from './view.js';

const run = z.object({ run: id });
const waitMs = z.coerce.number<number>().int().min(0).max(limits.waitMs).default(0);
const seqCursor = z.string().regex(/^\d{1,15}$/, 'must be the nextCursor of an earlier page');
const erasable = z.string().nullable().describe('Null once erased.');

const ack = z.object({
  disposition: z.enum(['committed', 'duplicate']),
  cursor: revision.describe("The record's seq within the run."),
});
export type Ack = z.infer<typeof ack>;

const inputSchema = z.object({
  id: z.string(),
  body: erasable,
  requestId: z.string().optional().describe('Set when this answers a question or approval.'),
  approved: z.boolean().optional(),
});
export type RunInput = z.infer<typeof inputSchema>;

const historyEntry = z.discriminatedUnion('kind', [
  z.object({
    kind: z.enum(['message', 'question', 'answer', 'result']),
    revision,
    body: erasable,
    approved: z.boolean().optional(),
  }),
  z.object({
    kind: z.literal('unknown_action').describe('It began, and no receipt shows how it ended.'),
    revision,
    runId: z.string(),
    actionId: z.string(),
    tool: z.string(),
  }),
]);
export type HistoryEntry = z.infer<typeof historyEntry>;

const runEventSchema = z.object({
  runId: z.string(),
  seq: revision,
  revision,
  eventType: z.string(),
  level: z.enum(['info', 'warn', 'error']),
  payload: z
    .looseObject({ prpEvent: prpEventSchema.optional() })
    .nullable()
    .describe("A runner's event is under prpEvent; any other record gives its data. Null once erased."),
  sourceInstanceId: z.string().nullable(),
  sourceEventId: z.string().nullable(),
  sourceSeq: revision.nullable(),
  sourcePayloadSha256: z.string().nullable(),
  protocolSchemaVersion: z.int().nullable(),
  createdAt: time,
});
export type RunEvent = z.infer<typeof runEventSchema>;

const transcriptItemSchema = z.object({
  firstSeq: revision.describe('The record that began it. It identifies the item within the run.'),
  lastSeq: revision.describe('The last record that changed it.'),
  attempt: revision,
  turnId: z.string().nullable(),
  itemId: z.string().nullable(),
  kind: z.string().describe("The runner's own, or prompt, tool, question, approval, artifact, error or erased."),
  channel: z.string().nullable(),
  status: z
    .enum(['running', 'completed', 'failed', 'unfinished', 'continued'])
    .describe('Unfinished: its attempt ended first. Continued: it is long, and goes on in a later item.'),
  tool: z.object({ name: z.string(), input: z.string().nullable() }).nullable(),
  text: erasable,
  startedAt: time,
});
export type TranscriptItem = z.infer<typeof transcriptItemSchema>;

export const runRoutes = {
  listWork: route({
    method: 'GET',
    path: '/v1/work',
    summary: 'Runs and finalizations that are due, oldest first. Waits up to waitMs for the first.',
    roles: ['controller'],
    query: z.strictObject({ agent: id.optional(), waitMs, limit: pageSize(100) }),
    response: z.object({
      items: z.array(
        z.object({
          kind: z.enum(['run', 'finalization']),
          taskId: z.string(),
          agent: z.string(),
          reason: z.string(),
          dueAt: time,
          runId: z.string().optional().describe('The run to finalize, or to give another attempt.'),
          generation: revision.optional(),
          controllerId: z.string().optional().describe('The controller that last held the run.'),
        }),
      ),
    }),
  }),
  startRun: route({
    method: 'POST',
    path: '/v1/tasks/:task/runs',
    summary: 'Start the run, or the attempt, that a task is owed. The same id and body give the same run.',
    roles: ['controller'],
    status: 201,
    params: z.object({ task: id }),
    body: z.strictObject({
      id: pathId.optional(),
      agent: id,
      controllerId: id,
      sessionId: id,
      sourceInstanceId: id,
      mode: z.enum(['native', 'legacy']).default('native'),
      placement: z.enum(['local', 'remote']).default('local'),
      finalizer: z.enum(['ledger', 'controller']).default('ledger'),
      toolContract: id.nullable().default(null),
    }),
    response: z.object({
      run: z.object({ id: z.string(), generation: revision, attempt: revision }),
      runnerToken: z.string(),
      task: z.object({
        id: z.string(),
        title: erasable,
        description: z.string().nullable(),
        criteria: z.array(z.object({ id: z.string(), description: z.string().optional() })),
      }),
      directReply: z.boolean().describe('A person wrote: the agent may answer and yield without asking to clarify.'),
      resume: resumeSchema,
      messages: z.array(inputSchema),
      history: z.array(historyEntry),
      historyTruncated: z.boolean().describe('The oldest entries did not fit.'),
    }),
  }),
  heartbeat: route({
    method: 'POST',
    path: '/v1/runs/:run/heartbeat',
    summary: 'Say that the controller is alive, and wait up to waitMs for a Stop or an answer.',
    roles: ['controller'],
    params: run,
    body: z.strictObject({
      generation: revision,
      waitMs,
      afterRevision: count.default(0).describe('A Stop or answer at or before this revision does not end the wait.'),
    }),
    response: z.object({
      revision,
      live: z.boolean(),
      taskStatus: statusSchema,
      stop: z.object({ revision, pausedBy: z.string().nullable() }).nullable(),
      answers: z.array(inputSchema),
    }),
  }),
  appendEvents: route({
    method: 'POST',
    path: '/v1/runs/:run/events',
    summary: 'Append runner events. The request commits whole or not at all, and is safe to send again.',
    roles: ['controller', 'runner'],
    params: run,
    body: prpEventSchema,
    batch: true,
    response: z.object({ acks: z.array(ack), highestContiguousSourceSeq: count }),
  }),
  reportFacts: route({
    method: 'POST',
    path: '/v1/runs/:run/facts',
    summary: 'Report what a controller saw. The request commits whole or not at all, and is safe to send again.',
    roles: ['controller'],
    params: run,
    body: factSchema,
    batch: true,
    response: z.object({
      acks: z.array(ack),
      decisions: z.array(z.object({ type: z.string(), data: z.record(z.string(), z.unknown()) })),
    }),
  }),
  listRunEvents: route({
    method: 'GET',
    path: '/v1/runs/:run/events',
    summary: "A run's records in order. A page is also bounded by bytes, so only an empty one marks the end.",
    roles: readers,
    params: run,
    query: z.strictObject({ afterSeq: z.coerce.number<number>().int().min(0).default(0), limit: pageSize(200) }),
    response: z.array(runEventSchema),
  }),
  getTranscript: route({
    method: 'GET',
    path: '/v1/runs/:run/transcript',
    summary: "A run's items in order, with its final answer, artifacts and diagnostics.",
    roles: readers,
    params: run,
    query: z.strictObject({
      cursor: seqCursor.optional(),
      limit: pageSize(200),
      order: z.enum(['asc', 'desc']).default('asc').describe('With desc, the first page holds the newest items.'),
      changedAfter: z.coerce
        .number<number>()
        .int()
        .min(0)
        .default(0)
        .describe("Only the items that began or changed since an earlier answer's throughSeq."),
      at: z.coerce.number<number>().int().positive().optional().describe('As it stood at this revision of its task.'),
      quick: flag.default(false).describe('Give a partial first page at once, if the whole run is not indexed yet.'),
    }),
    response: paged(transcriptItemSchema).extend({
      throughSeq: count.describe("The last of the run's records that this answer reflects."),
      partial: z.boolean().describe('Only one end of the run was read. Ask again without quick, and replace the page.'),
      finalAnswer: z.string().nullable(),
      summary: z.string().nullable().describe("From the run's structured result."),
      artifacts: z.array(z.object({ kind: z.string(), ref: z.string(), title: z.string().nullable(), seq: revision })),
      diagnostics: z.array(z.object({ code: z.string(), classification: z.string().nullable(), seq: revision })),
    }),
  }),
  getTimings: route({
    method: 'GET',
    path: '/v1/runs/:run/timings',
    summary: "A run's start-up steps and phase timings, in the order reported.",
    roles: readers,
    params: run,
    query: z.strictObject({ cursor: seqCursor.optional(), limit: pageSize(200) }),
    response: paged(
      z.object({
        kind: z.enum(['startup', 'phase']),
        name: z.string(),
        attempt: revision,
        durationMs: z.number(),
        outcome: z.enum(['ok', 'skipped', 'failed']),
        recordedAt: time,
      }),
    ),
  }),
};
