import { describedAt } from '@runledger/domain';
import {
  advance,
  briefOf,
  contentOf,
  emptySnapshot,
  isErasure,
  revisionOf,
  taskStream,
  type Snapshot,
} from '@runledger/ledger';
import type { LoadedStream, Log, Position, RecordOutline } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import type { TaskKey } from './projection.js';

/** In runs. A task with none counts as one. */
const cacheCapacity = 20_000;

export interface Failure {
  revision: number;
  error: string;
}

/** A task's stream, folded as far as it can be. */
export interface Fold {
  snapshot: Snapshot;
  /** The position of the first record. */
  order: Position;
  /** Undefined until it has been read. */
  title: string | null | undefined;
  /** The record that the fold stopped at. */
  failure?: Failure;
  /** The rows that each live table was last given, so that they are not written again. */
  written: Map<string, string>;
}

/** As it will be stored: short, and with nothing that PostgreSQL's text cannot hold. */
export const failureAt = (revision: number, error: unknown): Failure => ({
  revision,
  error: storable(String(error).slice(0, 500)),
});

export const storable = (text: string): string => text.toWellFormed().replaceAll('\0', '\ufffd');

export function fold({ tenant, taskId }: TaskKey, loaded: LoadedStream, known?: Fold): Fold {
  const { records } = loaded;
  const advanced = advanceToFailure(known?.snapshot ?? emptySnapshot(tenant, taskId), loaded);
  const titled = titleRevision(advanced);
  // The record of an erasure comes before the erasure itself, so the text may still be there to read.
  const isErased = records.some((record) => erases(record, titled));
  return {
    ...advanced,
    order: known?.order ?? records[0]?.position ?? '',
    title: isErased ? null : known && titleRevision(known) === titled ? known.title : undefined,
    written: known?.written ?? new Map<string, string>(),
  };
}

const titleRevision = ({ snapshot }: Pick<Fold, 'snapshot'>): number => describedAt(snapshot.task).revision;

const erases = ({ header, data }: RecordOutline, revision: number): boolean =>
  isErasure(header) && Array.isArray(data?.revisions) && data.revisions.includes(revision);

/** Other tasks go on seeing a broken one as it was before the record that broke it. */
function advanceToFailure(before: Snapshot, loaded: LoadedStream): Pick<Fold, 'snapshot' | 'failure'> {
  try {
    return { snapshot: advance(before, loaded) };
  } catch (cause) {
    let snapshot = before;
    for (const record of loaded.records) {
      const { revision, recordedAt } = record.header;
      try {
        snapshot = advance(snapshot, { head: { revision, recordedAt, hash: '' }, records: [record] });
      } catch (error) {
        return { snapshot, failure: failureAt(revision, error) };
      }
    }
    throw cause;
  }
}

/** The follower's own cache. It reads only what is new in a stream, and never its output. */
export class Folds {
  private readonly cache = new LRUCache<string, Fold>({
    maxSize: cacheCapacity,
    sizeCalculation: ({ snapshot }) => Math.min(cacheCapacity, 1 + snapshot.task.runs.length),
  });

  constructor(private readonly log: Log) {}

  async read(key: TaskKey): Promise<Fold> {
    const stream = taskStream(key.tenant, key.taskId);
    const known = this.cache.get(stream);
    const folded = fold(key, await this.log.load(stream, known ? revisionOf(known.snapshot) : 0), known);
    if (folded.snapshot.head) this.cache.set(stream, folded);
    return folded;
  }

  async addTitles(folds: readonly Fold[]): Promise<void> {
    const read = async (folded: Fold): Promise<void> => {
      const [brief] = await this.log.readRevisions(folded.snapshot.stream, [titleRevision(folded)]);
      folded.title = briefOf(brief && contentOf(brief)).title;
    };
    await Promise.all(folds.filter(({ title }) => title === undefined).map(read));
  }

  forget({ tenant, taskId }: TaskKey): void {
    this.cache.delete(taskStream(tenant, taskId));
  }

  clear(): void {
    this.cache.clear();
  }
}
