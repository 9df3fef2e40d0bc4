import type { Log } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import { advance, emptySnapshot, revisionOf, taskStream, type Snapshot } from './snapshot.js';

/** In units of about 100 bytes. */
const cacheCapacity = 1_000_000;

const weigh = ({ task }: Snapshot): number =>
  Math.min(
    cacheCapacity,
    15 + 30 * task.runs.length + task.pending.length + task.receipts.length + task.conversation.length,
  );

/** Reads tasks' streams through a bounded cache of committed state. Other processes write too, so it is only a cache. */
export class TaskReader {
  private readonly cache = new LRUCache<string, Snapshot>({ maxSize: cacheCapacity, sizeCalculation: weigh });

  constructor(private readonly log: Log) {}

  /** May be behind. Good only as the guess that an append's expected revision then checks. */
  cached(stream: string): Snapshot | undefined {
    return this.cache.get(stream);
  }

  /** Holds every append that was acknowledged before the call. */
  async read(tenant: string, taskId: string): Promise<Snapshot> {
    const known = this.cached(taskStream(tenant, taskId)) ?? emptySnapshot(tenant, taskId);
    const loaded = await this.log.load(known.stream, revisionOf(known));
    if (revisionOf(loaded) <= revisionOf(known) && loaded.head?.hash !== known.head?.hash) {
      // The store went back in time, as after a restore. What it no longer holds must not answer anyone.
      this.cache.delete(known.stream);
      return this.read(tenant, taskId);
    }
    const snapshot = advance(known, loaded);
    this.remember(snapshot);
    return snapshot;
  }

  remember(snapshot: Snapshot): void {
    const known = this.cache.peek(snapshot.stream);
    if (revisionOf(snapshot) > (known ? revisionOf(known) : 0)) this.cache.set(snapshot.stream, snapshot);
  }
}
