import { z } from 'zod';
import { code, id, time } from '../scalars.js';

/** Paperclip's runner event. Unknown fields and event types are kept. */
export const prpEventSchema = z
  .looseObject({
    schema: z.enum(['paperclip.prp.event.v1', 'paperclip.prp.event.v2', 'paperclip.prp.event.v3']),
    schemaVersion: z.literal([1, 2, 3]),
    sourceEventId: id,
    sourceSeq: z.int().positive(),
    sourceInstanceId: id,
    sourceKind: z.enum(['runner', 'control_plane']),
    runId: id,
    normalizedSessionId: id.optional(),
    turnId: id.optional(),
    itemId: id.optional(),
    eventType: code,
    priority: z.literal([0, 1, 2]),
    emittedAt: time,
    observedAt: time.optional(),
    payload: z.looseObject({}),
    debug: z.looseObject({}).optional(),
  })
  .meta({ id: 'PrpEvent' });
export type PrpEvent = z.infer<typeof prpEventSchema>;
