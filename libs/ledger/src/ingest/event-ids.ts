import { hash } from 'node:crypto';
import type { Log } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import { revisionOf, type Snapshot } from '../streams/snapshot.js';
import { newestSpanOf } from '../streams/spans.js';

const idsCached = 2_000_000;
const pageRecords = 10_000;

/** 96 bits of the id's digest, which take a third of the memory of a UUID. */
const fingerprint = (eventId: string): string => hash('sha256', eventId, 'binary').slice(0, 12);

/** The event ids of one run, through a revision. */
export class UsedIds {
  readonly fingerprints = new Set<string>();
  constructor(public through: number) {}
}

/** The ids that a transaction may not use: those in the log, and those that it has added itself. */
export class IdGuard {
  private readonly added = new Set<string>();

  constructor(private readonly used: UsedIds) {}

  /** False if the id is taken. */
  claim(eventId: string): boolean {
    const key = fingerprint(eventId);
    if (this.used.fingerprints.has(key) || this.added.has(key)) return false;
    this.added.add(key);
    return true;
  }

  /** Saves reading back what was just committed. */
  committed(afterRevision: number, throughRevision: number): void {
    if (this.used.through !== afterRevision) return;
    for (const key of this.added) this.used.fingerprints.add(key);
    this.used.through = throughRevision;
  }
}

/**
 * Finds reused event ids in runs whose ids are free text. Such a run's headers are read once in each process, and
 * then kept up to date, so the log needs no index over ids.
 */
export class EventIds {
  private readonly runs = new LRUCache<string, UsedIds>({
    maxSize: idsCached,
    sizeCalculation: ({ fingerprints }) => Math.min(idsCached, fingerprints.size + 10),
  });

  constructor(private readonly log: Log) {}

  async guard(snapshot: Snapshot, runId: string, startedRevision: number): Promise<IdGuard> {
    const key = `${snapshot.stream}\n${runId}`;
    const cached = this.runs.peek(key);
    const used = cached && cached.through <= revisionOf(snapshot) ? cached : new UsedIds(startedRevision);
    const throughRevision = newestSpanOf(snapshot.spans, runId)?.lastRevision ?? 0;

    while (used.through < throughRevision) {
      const range = { afterRevision: used.through, throughRevision, limit: pageRecords };
      for (const { header } of await this.log.readOutlines(snapshot.stream, range)) {
        if (header.run?.id === runId && header.source?.eventId !== undefined)
          used.fingerprints.add(fingerprint(header.source.eventId));
      }
      used.through = Math.min(throughRevision, range.afterRevision + pageRecords);
    }
    used.through = revisionOf(snapshot);
    // The cache weighs an entry only when it is new.
    this.runs.delete(key);
    this.runs.set(key, used);
    return new IdGuard(used);
  }
}
