import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';

/** The long polls and tails that are open, so that closing the server can end them at once. */
@Injectable()
export class Waits {
  private readonly open = new Set<AbortController>();
  private closing = false;

  signal(response: ServerResponse, waitMs?: number): AbortSignal {
    if (this.closing || response.destroyed || waitMs === 0) return AbortSignal.abort();
    const wait = new AbortController();
    const timer = waitMs === undefined ? undefined : setTimeout(() => wait.abort(), waitMs);
    this.open.add(wait);
    response.once('close', () => {
      clearTimeout(timer);
      this.open.delete(wait);
      wait.abort();
    });
    return wait.signal;
  }

  endAll(): void {
    this.closing = true;
    for (const wait of this.open) wait.abort();
  }
}
