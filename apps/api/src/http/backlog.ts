import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { memoryBudgetBytes } from './admission.js';

/** A socket takes this much at once, so it never waits here unless its reader has stalled. */
const smallBytes = 16 * 1024;
const patienceMs = 5000;

/** The answers that their readers have yet to take. */
@Injectable()
export class Backlog {
  unsentBytes = 0;
  /** How to disconnect each reader, and since when it has been waited for. Oldest first. */
  private readonly waiting = new Map<() => void, number>();

  /** Whether an answer may be written. Past the budget, readers that have stalled are disconnected to make room. */
  hasRoom(bytes: number): boolean {
    for (const [drop, sinceMs] of this.waiting) {
      if (this.unsentBytes < memoryBudgetBytes || performance.now() - sinceMs < patienceMs) break;
      drop();
    }
    return bytes <= smallBytes || this.unsentBytes < memoryBudgetBytes;
  }

  /** Resolves once what was written has left the process, or the connection has closed. */
  sent(response: ServerResponse): Promise<void> {
    const bytes = response.writableLength;
    return new Promise((resolve) => {
      const leave = (): void => {
        response.off('drain', leave).off('close', leave);
        this.waiting.delete(drop);
        this.unsentBytes -= bytes;
        resolve();
      };
      const drop = (): void => {
        leave();
        response.destroy();
      };
      this.waiting.set(drop, performance.now());
      this.unsentBytes += bytes;
      response.on('drain', leave).on('close', leave);
      if (response.destroyed) leave();
    });
  }
}
