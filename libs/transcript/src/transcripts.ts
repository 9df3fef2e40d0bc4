import {
  isErasure,
  lastRunSeq,
  readRunTask,
  Rejection,
  revisionOf,
  revisionOfRunSeq,
  runSeqAt,
  type Answer,
  type Ledger,
  type Snapshot,
} from '@runledger/ledger';
import { limits } from '@runledger/protocol';
import { LRUCache } from 'lru-cache';
import { readPage, type Page, type Query } from './page.js';
import { RunIndex } from './run-index.js';

interface Kept {
  index: RunIndex;
  /** The head of the task's stream when the index was last brought up to date. */
  revision: number;
  /** Readers of one run take turns to extend its index. */
  turn: Promise<unknown>;
}

/** How many records a quick answer reads. */
const glanceRecords = 5000;
const cacheBytes = 128 * 1024 * 1024;
const weigh = ({ index }: Kept): number =>
  Math.min(cacheBytes, 2000 + 400 * index.entries.length + 8 * index.throughSeq);

/** Serves transcripts from indexes that are made when a run is first read, and kept in this process's memory. */
export class Transcripts {
  private readonly kept = new LRUCache<string, Kept>({ maxSize: cacheBytes });

  constructor(private readonly ledger: Ledger) {}

  async read(tenant: string, runId: string, query: Query): Promise<Answer<Page>> {
    const snapshot = await readRunTask(this.ledger, tenant, runId);
    if (snapshot instanceof Rejection) return snapshot;
    const lastSeq = runSeqAt(snapshot.spans, runId, query.at ?? Infinity);
    // An index only moves forward, so each past moment has one of its own.
    const key = JSON.stringify([tenant, runId, lastSeq < lastRunSeq(snapshot.spans, runId) ? lastSeq : null]);
    const isFarBehind = lastSeq - (this.kept.get(key)?.index.throughSeq ?? 0) > glanceRecords;
    const partial = query.quick && query.cursor === undefined && isFarBehind;

    const glanceAfter = query.order === 'asc' ? 0 : lastSeq - glanceRecords;
    const index = partial
      ? await this.extend(new RunIndex(glanceAfter), snapshot, runId, glanceAfter + glanceRecords)
      : await this.current(key, snapshot, runId, lastSeq);
    return { ...(await readPage(this.ledger.log, snapshot.stream, index, query)), partial };
  }

  /** Each index is made again when its run is next read. */
  drop(): void {
    this.kept.clear();
  }

  private current(key: string, snapshot: Snapshot, runId: string, toSeq: number): Promise<RunIndex> {
    const revision = revisionOf(snapshot);
    const kept = this.kept.get(key) ?? { index: new RunIndex(), revision, turn: Promise.resolve() };
    const remember = (): void => {
      // The cache weighs an entry only when it is new.
      this.kept.delete(key);
      this.kept.set(key, kept, { size: weigh(kept) });
    };
    remember();
    const updated = kept.turn.then(async () => {
      if (kept.revision !== revision && (await this.isStale(kept, snapshot.stream))) kept.index = new RunIndex();
      kept.revision = revision;
      return this.extend(kept.index, snapshot, runId, toSeq);
    });
    kept.turn = updated.then(remember, remember);
    return updated;
  }

  /** Something has been erased since, or the store has gone back in time, as after a restore. */
  private async isStale({ revision }: Kept, stream: string): Promise<boolean> {
    const loaded = await this.ledger.log.load(stream, revision);
    return revisionOf(loaded) < revision || loaded.records.some(({ header }) => isErasure(header));
  }

  private async extend(index: RunIndex, { stream, spans }: Snapshot, runId: string, toSeq: number): Promise<RunIndex> {
    const throughRevision = revisionOfRunSeq(spans, runId, toSeq);
    while (index.throughSeq < toSeq) {
      const afterRevision = revisionOfRunSeq(spans, runId, index.throughSeq + 1) - 1;
      const range = { afterRevision, throughRevision, limit: limits.pageItems, maxBytes: limits.pageBytes };
      const records = await this.ledger.log.readStream(stream, range);
      if (records[0]?.header.run?.id !== runId)
        throw new Error(`Revision ${afterRevision + 1} of ${stream} is missing.`);
      for (const record of records) if (record.header.run?.id === runId) index.add(record, record.header.run.seq);
    }
    return index;
  }
}
