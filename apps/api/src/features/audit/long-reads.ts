import { Readable } from 'node:stream';
import { Inject, Injectable } from '@nestjs/common';
import { Rejection, type Answer } from '@runledger/ledger';
import type { Logger } from 'pino';
import { LOGGER } from '../../injection.js';

const maxAtOnce = 4;

const busy = new Rejection(429, 'too_many_exports', `At most ${maxAtOnce} exports or verifications run at once.`);

/** Work that reads much of the log holds pages of it in memory, so only a few run at once. */
@Injectable()
export class LongReads {
  /** By tenant, so that one tenant's slow downloads cannot keep an admin from a backup. Null is the whole log. */
  private readonly running = new Map<string | null, number>();

  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  /** The place is given back when the request's signal aborts, as it does once the answer has gone. */
  admit(tenant: string | null, signal: AbortSignal): Rejection | undefined {
    const count = (change: number): unknown => this.running.set(tenant, (this.running.get(tenant) ?? 0) + change);
    if (signal.aborted || (this.running.get(tenant) ?? 0) >= maxAtOnce) return busy;
    count(1);
    signal.addEventListener('abort', () => count(-1));
    return undefined;
  }

  download(tenant: string | null, signal: AbortSignal, pieces: AsyncIterable<string>): Answer<Readable> {
    return (
      this.admit(tenant, signal) ??
      Readable.from(pieces, { objectMode: false }).on('error', (err) => {
        if (!signal.aborted) this.logger.warn({ err }, 'a long answer ended early');
      })
    );
  }
}
