/** Ends early, without throwing, when the signal is aborted. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', wake);
  });
}

/** Doubles from 100 ms to 5 s. The jitter keeps a restarted server from meeting all its clients at once. */
export function backoffMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Retry-After is a number of seconds, or a date. */
export function retryAfterMs(response: Response): number {
  const value = response.headers.get('retry-after') ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? ms : 0;
}

/** A timer that is set for longer fires at once. */
const longestTimerMs = 2 ** 31 - 1;

/** One connection's abort signal. It follows the caller's, and fires when a step takes too long. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly #follow = (): void => this.#controller.abort();
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(private readonly caller: AbortSignal | undefined) {
    caller?.addEventListener('abort', this.#follow);
  }

  async within<Result>(timeoutMs: number, step: Promise<Result>): Promise<Result> {
    const giveUp = (): void => this.#controller.abort(new Error(`timed out after ${timeoutMs} ms`));
    const timer = setTimeout(giveUp, Math.min(timeoutMs, longestTimerMs));
    try {
      return await step;
    } finally {
      clearTimeout(timer);
    }
  }

  release(): void {
    this.caller?.removeEventListener('abort', this.#follow);
  }
}
