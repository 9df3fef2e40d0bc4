import { isRefusal, localError, type RunledgerError } from '../error.js';
import type { Transport } from '../http/transport.js';
import type { FactReporter } from './fact-reporter.js';

/** Tells the ledger that a run's controller is alive, and learns from it when the work should end. */
export class Heartbeat {
  readonly #closed = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly facts: FactReporter,
    private readonly intervalMs: number,
    private readonly interrupt: (reason: RunledgerError) => void,
  ) {
    if (intervalMs > 0) this.#schedule();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#closed.abort();
  }

  #schedule(): void {
    this.#timer = setTimeout(() => void this.#next(), this.intervalMs);
    // A browser's timer is a number, and holds nothing open.
    if (typeof this.#timer === 'object') this.#timer.unref();
  }

  async #next(): Promise<void> {
    const reason = await this.#beat();
    if (this.#closed.signal.aborted) return;
    // After a Stop the beats go on, because the controller is still there to wind the run down.
    if (reason === undefined || reason.code === 'stop_requested') this.#schedule();
    if (reason) this.interrupt(reason);
  }

  async #beat(): Promise<RunledgerError | undefined> {
    const { runId, generation } = this.facts;
    try {
      // The next beat is the retry. Waiting here would keep the process alive.
      const call = { params: { run: runId }, body: { generation }, retryMs: 0, timeoutMs: 5000 };
      const { live, stop } = await this.transport.call('heartbeat', { ...call, signal: this.#closed.signal });
      if (!live) return localError('run_ended', `Run ${runId} has ended.`);
      return stop ? localError('stop_requested', `A person asked run ${runId} to stop.`) : undefined;
    } catch (error) {
      return isRefusal(error) && generation === this.facts.generation ? error : undefined;
    }
  }
}
