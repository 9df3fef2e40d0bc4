import { setTimeout as sleep } from 'node:timers/promises';
import type { Program } from './program.js';
import { stopServer } from './server.js';

const RESTART_DELAYS_MS = [0, 100, 500, 1000, 2000];

/** A server that stays up this long has its restarts forgiven. */
const STABLE_AFTER_MS = 10_000;

export interface Supervisor {
  stop(): Promise<void>;
  /** Resolves if the server ends without `stop` and cannot be brought back. */
  readonly exited: Promise<void>;
}

/** Restarts the server whenever it ends, until it has failed too many times in a row. */
export function supervise(first: Program, restart: () => Promise<Program>): Supervisor {
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve));

  async function keepRunning(): Promise<'stopped' | 'gave_up'> {
    let server: Program | undefined = first;
    for (let restarts = 0; ; restarts++) {
      const since = performance.now();
      if (server) await Promise.race([server.ended, stopped]);
      if (stopping.signal.aborted) {
        if (server) await stopServer(server);
        return 'stopped';
      }
      if (performance.now() - since > STABLE_AFTER_MS) restarts = 0;
      const delayMs = RESTART_DELAYS_MS[restarts];
      if (delayMs === undefined) return 'gave_up';
      // PostgreSQL writes why it could not start to its log.
      server = await sleep(delayMs, undefined, { signal: stopping.signal })
        .then(restart)
        .catch(() => undefined);
    }
  }

  const outcome = keepRunning();
  return {
    exited: new Promise((resolve) => {
      void outcome.then((end) => {
        if (end === 'gave_up') resolve();
      });
    }),
    async stop() {
      stopping.abort();
      await outcome;
    },
  };
}
