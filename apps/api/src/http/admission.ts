import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { Rejection } from '@runledger/ledger';
import { limits } from '@runledger/protocol';

/** A body is held about six times over on its way to the log: as bytes, text, objects and canonical JSON. */
export const memoryBudgetBytes = Math.min(64 * 1024 * 1024, getHeapStatistics().heap_size_limit / 24);

export const overloaded = new Rejection(
  503,
  'overloaded',
  'The server has too much under way, and recorded nothing of this request. Send it again shortly.',
);

/** One request's part of the budget. */
export class Share {
  private bytes = 0;

  constructor(private readonly total: { usedBytes: number }) {}

  /** False if the others leave no room. Large requests stop at half of the budget, so they cannot crowd out the rest. */
  grow(bytes: number): boolean {
    const roomBytes = this.bytes + bytes > limits.eventBytes ? memoryBudgetBytes / 2 : memoryBudgetBytes;
    if (this.total.usedBytes - this.bytes >= roomBytes) return false;
    this.bytes += bytes;
    this.total.usedBytes += bytes;
    return true;
  }

  release(): void {
    this.total.usedBytes -= this.bytes;
    this.bytes = 0;
  }
}

/** Bounds the memory of the requests that are being received or worked on. What does not fit is refused, not queued. */
@Injectable()
export class Admission {
  usedBytes = 0;

  share(): Share {
    return new Share(this);
  }
}
