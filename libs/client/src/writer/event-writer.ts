import { checkPrpEvent } from '@runledger/protocol/prp/validate.js';
import { localError } from '../error.js';
import type { Transport } from '../http/transport.js';
import { type Binding, envelopeOf, type EventFields } from './envelope.js';
import { fitEvent, type Serialised } from './fit.js';
import { Outbox } from './outbox.js';

export type { Binding, EventFields };

/** Numbers one source's events, and delivers each exactly once and in order. */
export class EventWriter {
  readonly #outbox: Outbox;
  #sourceSeq: number;

  constructor(
    transport: Transport,
    readonly binding: Binding,
  ) {
    this.#sourceSeq = binding.nextSourceSeq ?? 1;
    this.#outbox = new Outbox((body) => transport.call('appendEvents', { params: { run: binding.runId }, body }));
  }

  /** Events that the ledger has yet to acknowledge. */
  get pending(): number {
    return this.#outbox.pending;
  }

  /**
   * Takes an event, or throws at once and uses up no number. The promise resolves when there is room for more, which
   * is not a receipt: `flush` is. It is safe to ignore.
   */
  write(eventType: string, payload: object = {}, fields: EventFields = {}): Promise<void> {
    const room = this.#outbox.add(this.#serialise(eventType, payload, fields));
    this.#sourceSeq++;
    return room;
  }

  /** Resolves when every event written so far is committed. */
  flush(): Promise<void> {
    return this.#outbox.flush();
  }

  #serialise(eventType: string, payload: object, fields: EventFields): Serialised {
    const json = stringify(eventType, envelopeOf(this.binding, this.#sourceSeq, eventType, payload, fields));
    // The check is of what the ledger will read, after toJSON, dates and undefined members have had their effect.
    const check = checkPrpEvent(JSON.parse(json));
    if (!check.ok) throw localError('event_invalid', `The ${eventType} event is not valid. ${check.detail}`);
    return fitEvent(check.event, json);
  }
}

function stringify(eventType: string, envelope: object): string {
  try {
    return JSON.stringify(envelope);
  } catch (error) {
    throw localError('event_invalid', `The ${eventType} event has no JSON form. ${String(error)}`, error);
  }
}
