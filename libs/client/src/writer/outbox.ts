import { limits } from '@runledger/protocol/limits.js';
import { isRefusal, localError, RunledgerError } from '../error.js';
import type { Serialised } from './fit.js';

/** Above this, a write's promise waits. */
const roomBytes = limits.requestBytes;
/** Above this, a write is refused. Only a caller that does not await its writes gets here. */
const fullBytes = 8 * limits.requestBytes;

interface Waiter {
  promise: Promise<void>;
  resolve: () => void;
  reject: (error: unknown) => void;
}

function waiter(): Waiter {
  const settle: Omit<Waiter, 'promise'> = { resolve: () => undefined, reject: () => undefined };
  const promise = new Promise<void>((resolve, reject) => Object.assign(settle, { resolve, reject }));
  // A caller is free to drop the promise. The error comes back from its next write or flush.
  promise.catch(() => undefined);
  return { promise, ...settle };
}

const ready = Promise.resolve();

/** Holds serialised events until they are acknowledged, and sends them in order, one request at a time. */
export class Outbox {
  readonly #events: Serialised[] = [];
  /** Keyed by how many events must have been acknowledged. */
  readonly #flushes = new Map<number, Waiter>();
  #room: Waiter | undefined;
  #bytes = 0;
  #acknowledged = 0;
  #sending = false;
  #refusal: RunledgerError | undefined;

  constructor(private readonly send: (body: string) => Promise<unknown>) {}

  get pending(): number {
    return this.#events.length;
  }

  add(event: Serialised): Promise<void> {
    if (this.#refusal) throw this.#refusal;
    this.#wake();
    if (this.#bytes + event.bytes > fullBytes) {
      const detail = `${fullBytes} bytes of events are unsent, so this one was not taken. Await write() or flush().`;
      throw localError('writer_full', detail);
    }
    this.#events.push(event);
    this.#bytes += event.bytes;
    return this.#bytes <= roomBytes ? ready : (this.#room ??= waiter()).promise;
  }

  flush(): Promise<void> {
    if (this.#events.length === 0) return ready;
    const count = this.#acknowledged + this.#events.length;
    const flush = this.#flushes.get(count) ?? waiter();
    this.#flushes.set(count, flush);
    if (this.#refusal) this.#rejectWaiters(this.#refusal);
    else this.#wake();
    return flush.promise;
  }

  #wake(): void {
    if (this.#sending) return;
    this.#sending = true;
    // Events written in the same tick share a request.
    queueMicrotask(() => void this.#drain());
  }

  async #drain(): Promise<void> {
    try {
      while (this.#events.length > 0) {
        const batch = this.#nextBatch();
        await this.send(`[${batch.map((event) => event.json).join(',')}]`);
        this.#acknowledge(batch);
      }
    } catch (error) {
      // After an outage the events stay, and the next write or flush sends them again.
      if (isRefusal(error)) this.#refusal = this.#explain(error);
      this.#rejectWaiters(this.#refusal ?? error);
    } finally {
      this.#sending = false;
    }
  }

  #nextBatch(): Serialised[] {
    const batch: Serialised[] = [];
    let bytes = '['.length;
    for (const event of this.#events) {
      bytes += event.bytes + ','.length;
      if (batch.length === limits.requestEvents || bytes > limits.batchBytes) break;
      batch.push(event);
    }
    return batch;
  }

  #acknowledge(batch: Serialised[]): void {
    this.#events.splice(0, batch.length);
    this.#acknowledged += batch.length;
    for (const event of batch) this.#bytes -= event.bytes;
    for (const [count, flush] of this.#flushes) {
      if (count > this.#acknowledged) break;
      this.#flushes.delete(count);
      flush.resolve();
    }
    if (this.#bytes > roomBytes) return;
    this.#room?.resolve();
    this.#room = undefined;
  }

  #rejectWaiters(error: unknown): void {
    for (const waiting of [...this.#flushes.values(), this.#room]) waiting?.reject(error);
    this.#flushes.clear();
    this.#room = undefined;
  }

  #explain(refusal: RunledgerError): RunledgerError {
    const outcome = `The writer has stopped with ${this.#acknowledged} events acknowledged and ${this.#events.length} not.`;
    return new RunledgerError({ ...refusal.problem, detail: `${refusal.message} ${outcome}` }, { cause: refusal });
  }
}
