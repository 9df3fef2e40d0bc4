import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log, Position } from '@runledger/log';

const pageRecords = 5000;
const restMs = 20;
const restAfterErrorMs = 500;

/** Tells long polls that their stream has a new record with `data`. However many wait, one reader follows the log. */
export class StreamWatch {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly closing = new AbortController();
  private following: Promise<void> | undefined;

  constructor(private readonly log: Log) {}

  /** Asks again after each change, until the answer is final or the signal aborts. Returns the last answer. */
  async until<Value>(
    stream: string,
    signal: AbortSignal,
    ask: () => Promise<Value>,
    isFinal: (value: Value) => boolean,
  ): Promise<Value> {
    if (!this.following) {
      const position = await this.log.lastPosition();
      this.following ??= this.follow(position);
    }
    let wake = (): void => undefined;
    const listener = (): void => wake();
    this.changes.on(stream, listener);
    signal.addEventListener('abort', listener);
    try {
      for (;;) {
        const woken = new Promise<void>((resolve) => (wake = resolve));
        const value = await ask();
        if (isFinal(value) || signal.aborted) return value;
        await woken;
      }
    } finally {
      this.changes.off(stream, listener);
      signal.removeEventListener('abort', listener);
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.following;
  }

  private async follow(from: Position): Promise<void> {
    const { signal } = this.closing;
    for (let after = from; !signal.aborted;) {
      try {
        await this.log.waitForRecords(after, signal);
        const page = await this.log.readAllData({ after, limit: pageRecords });
        for (const stream of new Set(page.records.map(({ header }) => header.stream))) this.changes.emit(stream);
        after = page.position;
        if (page.atEnd) await sleep(restMs);
      } catch {
        // The log is out of reach. The polls find that out for themselves when their wait ends.
        await sleep(restAfterErrorMs);
      }
    }
  }
}
