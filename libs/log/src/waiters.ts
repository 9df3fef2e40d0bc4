import { closedError } from './guards.js';
import { startPosition } from './log.js';
import type { Position } from './record.js';

const pollIntervalMs = 100;

interface Waiter {
  after: Position;
  wake: () => void;
}

/** Those who wait for the log to grow. While there are any, one shared poll looks for other processes' records. */
export class Waiters {
  private readonly waiting = new Set<Waiter>();
  private last = startPosition;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly readLastPosition?: () => Promise<Position>) {}

  async wait(after: Position, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    if (this.closed) throw closedError();
    if (this.last > after) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        this.waiting.delete(waiter);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      const waiter = { after, wake };
      this.waiting.add(waiter);
      signal.addEventListener('abort', wake);
      this.schedulePoll();
    });
  }

  /** The log is known to reach this far. */
  advance(position: Position): void {
    if (position <= this.last) return;
    this.last = position;
    for (const waiter of this.waiting) if (position > waiter.after) waiter.wake();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    for (const waiter of this.waiting) waiter.wake();
  }

  private schedulePoll(): void {
    if (this.readLastPosition && this.waiting.size > 0)
      this.timer ??= setTimeout(() => void this.poll(), pollIntervalMs);
  }

  private async poll(): Promise<void> {
    // A failed poll is only tried again: waiting outlasts an outage, and every read and write reports it.
    if (this.waiting.size > 0) this.advance((await this.readLastPosition?.().catch(() => undefined)) ?? startPosition);
    this.timer = undefined;
    this.schedulePoll();
  }
}
