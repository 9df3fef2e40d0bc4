import { z } from 'zod';
import { limits } from '../limits.js';
import { mirrorRunData, mirrorTaskData } from '../mirror.js';
import { count, id, pathId, revision, utcTime } from '../scalars.js';
import { paged, route } from './route.js';

const flagSchema = z.enum([
  'gap',
  'out_of_order',
  'unknown_type',
  'unknown_status',
  'digest_mismatch',
  'digest_missing',
  'unreadable',
  'too_large',
  'masked',
]);
export type ImportFlag = z.infer<typeof flagSchema>;
export const importFlagsSchema = z.array(flagSchema).max(flagSchema.options.length);

const flaggedSchema = z.array(z.object({ flag: flagSchema, count, first: z.string().describe('Its row.') }));
export type Flagged = z.infer<typeof flaggedSchema>;

const placed = z.strictObject({
  task: pathId,
  revision: revision.describe('The revision that it must get. A task whose stream has moved on is refused.'),
  ref: id.describe('Its row in Paperclip.'),
  at: utcTime,
  flags: importFlagsSchema.optional(),
});

const row = placed.extend({ content: z.looseObject({}), actor: id.optional() });

const ofTask = <Type extends keyof typeof mirrorTaskData>(type: Type) =>
  row.extend({ type: z.literal(type), data: mirrorTaskData[type] });
const ofRun = <Type extends keyof typeof mirrorRunData>(type: Type) =>
  row.extend({ type: z.literal(type), run: pathId, data: mirrorRunData[type] });

export const importRecordSchema = z
  .discriminatedUnion('type', [
    placed.extend({
      type: z.literal('event'),
      run: pathId,
      eventType: z.string(),
      payload: z.string().nullable().describe('The column as JSON text, still in its codec.'),
      digest: z.string().nullable(),
      columns: z.record(z.string(), z.string().nullable()).optional().describe('What the payload does not repeat.'),
    }),
    ofTask('mirror.created'),
    ofTask('mirror.task_changed'),
    ofTask('mirror.task_seen'),
    ofTask('mirror.commented'),
    ofTask('mirror.decided'),
    ofTask('mirror.card_seen'),
    ofRun('mirror.run_created'),
    ofRun('mirror.run_seen'),
    ofRun('mirror.coordinator_seen'),
    row.extend({
      type: z.literal('mirror.result_saved'),
      run: pathId,
      data: z.strictObject({ accepted: z.boolean() }),
    }),
  ])
  .meta({ id: 'ImportRecord' });
export type ImportRecord = z.infer<typeof importRecordSchema>;

const holdingSchema = z.object({
  task: z.string(),
  revision: count.describe('0 when there is no such task.'),
  ref: z.string().nullable().describe('The row that it began from. Null for a task that is not a mirror.'),
  newestAt: z.string().nullable(),
  rows: z
    .array(z.tuple([z.string(), z.string().nullable()]))
    .describe('Each row other than an event, and the digest of its newest version if it can change.'),
  erased: z.array(z.string()).describe('The rows that can change, and whose text was erased. Send those without it.'),
  runs: z.array(z.object({ id: z.string(), events: count, last: z.string().describe('The row of its last event.') })),
  flagged: flaggedSchema,
});
export type Holding = z.infer<typeof holdingSchema>;

export const importRoutes = {
  listMirrors: route({
    method: 'GET',
    path: '/v1/imports',
    summary: "A tenant's imported tasks, oldest first. A page may be empty before the last.",
    roles: [],
    query: z.strictObject({ cursor: id.optional() }),
    response: paged(z.object({ task: z.string(), ref: z.string(), group: z.string() })),
  }),
  findHoldings: route({
    method: 'POST',
    path: '/v1/imports/holdings',
    summary: 'What the log already holds of these tasks, so that an import sends only the rest.',
    roles: [],
    reads: true,
    body: z.strictObject({ tasks: z.array(id).min(1).max(limits.pageItems) }),
    response: z.object({ items: z.array(holdingSchema) }),
  }),
  importRecords: route({
    method: 'POST',
    path: '/v1/imports/paperclip',
    summary: "Add Paperclip's rows to mirrors. Each task's records commit whole or not at all.",
    roles: [],
    body: importRecordSchema,
    batch: true,
    response: z.object({
      items: z.array(
        z.object({
          task: z.string(),
          flagged: flaggedSchema,
          refusal: z.object({ code: z.string(), detail: z.string(), runs: z.array(z.string()) }).nullable(),
        }),
      ),
    }),
  }),
};
