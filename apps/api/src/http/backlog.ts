import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { memoryBudgetBytes } from './admission.js';

/** The answers that their readers have yet to take. Past the budget, whoever has waited longest is disconnected. */
@Injectable()
export class Backlog {
  unsentBytes = 0;
  private readonly waiting = new Set<() => void>();

  /** Resolves once what was written has left the process, or the connection has closed. */
  sent(response: ServerResponse): Promise<void> {
    const bytes = response.writableLength;
    for (const drop of this.waiting) if (this.unsentBytes + bytes > memoryBudgetBytes) drop();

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
      this.waiting.add(drop);
      this.unsentBytes += bytes;
      response.on('drain', leave).on('close', leave);
      if (response.destroyed) leave();
    });
  }
}
