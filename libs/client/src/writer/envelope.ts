import type { PrpEvent, prpEventSchema } from '@runledger/protocol';
import { fitId } from './fit.js';

/** What a run was started with. The ledger refuses an event that names anything else. */
export interface Binding {
  runId: string;
  sessionId: string;
  sourceInstanceId: string;
  /** For a source that carries its numbers on. Default 1. */
  nextSourceSeq?: number;
}

export interface EventFields {
  turnId?: string;
  itemId?: string;
  /** 0 is the most important. Default 1. */
  priority?: PrpEvent['priority'];
  emittedAt?: Date | string;
  /** Default 1. */
  schemaVersion?: PrpEvent['schemaVersion'];
  debug?: object;
}

/** Every named field but the payload. */
type Header = Exclude<keyof typeof prpEventSchema.shape, 'payload'>;

export function envelopeOf<Payload extends object>(
  { runId, sessionId, sourceInstanceId }: Binding,
  sourceSeq: number,
  eventType: string,
  payload: Payload,
  { schemaVersion = 1, priority = 1, emittedAt = new Date(), ...fields }: EventFields,
): Pick<PrpEvent, Header> & { payload: Payload } {
  return {
    schema: `paperclip.prp.event.v${schemaVersion}`,
    schemaVersion,
    sourceEventId: fitId(`${sourceInstanceId}:${runId}:${sourceSeq}`) ?? '',
    sourceSeq,
    sourceInstanceId,
    sourceKind: 'runner',
    runId,
    normalizedSessionId: sessionId,
    turnId: fitId(fields.turnId),
    itemId: fitId(fields.itemId),
    eventType,
    priority,
    emittedAt: emittedAt instanceof Date ? emittedAt.toJSON() : emittedAt,
    payload,
    debug: fields.debug && { ...fields.debug },
  };
}
