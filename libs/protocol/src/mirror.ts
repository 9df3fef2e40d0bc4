import { z } from 'zod';
import { checkpointSchema } from './facts.js';
import { runStateSchema, statusSchema, usageSchema } from './http/view.js';
import { code, count, id, utcTime } from './scalars.js';

const standing = z.strictObject({
  status: statusSchema,
  /** As the other system spells it. */
  sourceStatus: code,
  assignee: id.nullable(),
  blockedBy: z.array(id),
});

/** A row that its system overwrites says when it last did. */
const updatedAt = utcTime;

/** The `data` of the records that an import adds to a task. */
export const mirrorTaskData = {
  'mirror.created': standing.extend({ system: code, group: id, parent: id.nullable() }),
  'mirror.task_changed': standing
    .partial()
    .extend({ by: z.enum(['person', 'agent', 'system']), reason: code.optional() }),
  'mirror.task_seen': standing.extend({
    updatedAt,
    parent: id.nullable(),
    /** Why nobody expects an agent to go on with it. */
    rest: z.enum(['question_open', 'approval_open', 'mirror_shelved', 'mirror_with_person']).nullable(),
  }),
  'mirror.commented': z.strictObject({ updatedAt, byPerson: z.boolean() }),
  /** What the other system made of a run's result. The change of status is a record of its own. */
  'mirror.decided': z.strictObject({ run: id, from: code, to: code, reason: code, applied: z.boolean() }),
  'mirror.card_seen': z.strictObject({ updatedAt, kind: code, status: code, owner: code, cause: code }),
};

/** The same for its runs. */
export const mirrorRunData = {
  'mirror.run_created': z.strictObject({
    agent: id,
    mode: z.enum(['native', 'legacy']),
    /** Null when they cannot be seen. */
    criteria: z.array(id).nullable(),
  }),
  'mirror.run_seen': z.strictObject({
    updatedAt,
    agent: id,
    mode: z.enum(['native', 'legacy']),
    state: runStateSchema,
    sourceStatus: code,
    dueAt: utcTime.nullable(),
    attempts: count,
    failure: z.strictObject({ code, originalCode: code }).nullable(),
    /** Its controller's lease had run out when it was read. */
    abandoned: z.boolean(),
    /** What the row adds to the events: a process that it still names, that exited, or that may have gone unrecorded. */
    process: z.enum(['named', 'exited', 'unknown']).nullable(),
    providerWorkStarted: z.boolean().nullable(),
    checkpoint: checkpointSchema.nullable(),
    controllerCheckpoint: z.boolean(),
    /** There may be signs of progress that the import cannot read. */
    unseen: z.boolean(),
    toolContract: id.nullable(),
    /** A coordinator's record will say how its finalization stands. */
    finalizes: z.boolean(),
    billed: z.strictObject({ model: id.nullable(), usage: usageSchema }).nullable(),
  }),
  'mirror.coordinator_seen': z.strictObject({
    updatedAt,
    sourcePhase: code,
    sourceCode: code.nullable(),
    released: z.boolean(),
    /** Null when it has no result to apply. */
    finalization: z
      .enum(['pending', 'retried', 'retryable_failure', 'exhausted', 'workspace_exhausted', 'committed'])
      .nullable(),
    failures: count,
    dueAt: utcTime.nullable(),
    recoveries: z.array(code),
  }),
};

export type MirrorTaskData = { [Type in keyof typeof mirrorTaskData]: z.infer<(typeof mirrorTaskData)[Type]> };
export type MirrorRunData = { [Type in keyof typeof mirrorRunData]: z.infer<(typeof mirrorRunData)[Type]> };
