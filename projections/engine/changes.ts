import { EventEmitter, once } from 'node:events';
import { poolOfOne, rest } from '@runledger/postgres';
import type pg from 'pg';

/** A notification lists topics: the names of the live tables that changed, and these two. */
export const channel = 'runledger_views';
export const stateChanged = ':state';
export const requestLeft = ':request';

/** A notification only saves time. Whoever waits for one looks again this often, in case it was lost. */
const lookAgainMs = 1000;

/** Hears what the follower commits, in whichever process it runs. */
export class Changes {
  private readonly heard = new EventEmitter().setMaxListeners(0);
  private readonly counts = new Map<string, number>();

  async listen(pool: pg.Pool, signal: AbortSignal): Promise<void> {
    const own = poolOfOne(pool, () => undefined);
    while (!signal.aborted) {
      // An outage is reported by the follower, and by every read.
      await this.hear(own, signal).catch(() => undefined);
      await rest(lookAgainMs, signal);
    }
    await own.end();
  }

  /** How often the topic has been heard. Take it before looking, and give it to `after`, so that nothing is missed. */
  count(topic: string): number {
    return this.counts.get(topic) ?? 0;
  }

  async after(topic: string, count: number, signal: AbortSignal, maxMs = lookAgainMs): Promise<void> {
    if (this.count(topic) > count || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.heard.off(topic, wake);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(0, Math.min(maxMs, lookAgainMs)));
      this.heard.on(topic, wake);
      signal.addEventListener('abort', wake);
    });
  }

  /** Asks again after each change, until the answer is final or the signal aborts. Returns the last answer. */
  async until<Value>(
    topic: string,
    signal: AbortSignal,
    ask: () => Promise<Value>,
    isFinal: (value: Value) => boolean,
  ): Promise<Value> {
    for (;;) {
      const count = this.count(topic);
      const value = await ask();
      if (isFinal(value) || signal.aborted) return value;
      await this.after(topic, count, signal);
    }
  }

  private async hear(own: pg.Pool, signal: AbortSignal): Promise<void> {
    const client = await own.connect();
    try {
      client.on('notification', ({ payload = '' }) => this.announce(payload.split(',')));
      await client.query(`SET idle_session_timeout = 0; LISTEN ${channel}`);
      this.announce(this.heard.eventNames().map(String));
      await once(client, 'end', { signal });
    } finally {
      client.release(true);
    }
  }

  private announce(topics: readonly string[]): void {
    for (const topic of topics) {
      this.counts.set(topic, this.count(topic) + 1);
      this.heard.emit(topic);
    }
  }
}
