import { parseTaskStream, taskStream } from '@runledger/ledger';
import { startPosition } from '@runledger/log';
import { streamPages } from '../paging.js';
import { keyStream, sizeAfter } from '../seal/records.js';
import { newestSeal, SealedTree, type StoredSeal } from '../seal/sealed-tree.js';
import type { Seals } from '../seal/seals.js';
import { withEnding, type ExportOptions } from './export-log.js';
import { bundleVersion, noticeLine, recordLine } from './lines.js';

export interface TaskScope {
  tenant: string;
  task?: string;
  /** The size of a checkpoint that the bundle will be checked against. */
  since?: number;
}

const streamsPerPage = 500;

/** A tenant's tasks, or one task, stream by stream. Proofs stand in for the seals, which name other tenants' streams. */
export async function* exportTasks(seals: Seals, scope: TaskScope, options: ExportOptions): AsyncGenerator<string> {
  const { log, clock } = seals.store;
  const { content, signal } = options;
  await seals.sealNow(signal);
  const about = { log: log.id, tenant: scope.tenant, task: scope.task ?? null, content };
  yield noticeLine({ bundle: { version: bundleVersion, ...about, exportedAt: clock(), seals: 0, lastSigned: null } });
  yield* withEnding(signal, new TasksExport(seals, scope, content));
}

class TasksExport {
  records = 0;
  private readonly tree: SealedTree;
  private seal: StoredSeal | undefined;

  constructor(
    private readonly seals: Seals,
    private readonly scope: TaskScope,
    private readonly withContent: boolean,
  ) {
    this.tree = new SealedTree(seals.store.log);
  }

  async *pieces(): AsyncGenerator<string> {
    const { tenant, task } = this.scope;
    yield* this.streams(['rules']);
    if (task !== undefined) yield* this.streams([taskStream(tenant, task)]);
    for (let after = startPosition, atEnd = task !== undefined; !atEnd;) {
      const page = await this.seals.store.log.readFirstRecords({ after, limit: streamsPerPage });
      const streams = page.records.map(({ header }) => header.stream);
      yield* this.streams(streams.filter((stream) => parseTaskStream(stream)?.tenant === tenant));
      ({ position: after, atEnd } = page);
    }
    // Last, so that it has every rotation that a checkpoint above rests on.
    yield* this.streams([keyStream]);
  }

  private async *streams(streams: string[]): AsyncGenerator<string> {
    const heads = await this.seals.index.heads(streams);
    const size = this.seal ? sizeAfter(this.seal) : 0;
    // Even a blank line tells the reader that the export is alive.
    yield [...heads.values()].some(({ leaf }) => leaf >= size) ? await this.newerCheckpoint(size) : '\n';

    for (const stream of streams) {
      const head = heads.get(stream);
      let text = '';
      if (head && this.seal) {
        const path = await this.tree.inclusion(head.leaf, this.seal);
        text = noticeLine({ sealed: { leaf: [stream, head.revision, head.hash], index: head.leaf, path } });
      }
      const before = this.records;
      for await (const page of streamPages(this.seals.store.log, stream)) {
        this.records += page.length;
        yield text + page.map((record) => recordLine(record, this.withContent)).join('');
        text = '';
      }
      yield this.records > before ? noticeLine({ finished: [stream] }) : text;
    }
  }

  private async newerCheckpoint(size: number): Promise<string> {
    const seal = (this.seal = await newestSeal(this.seals.store.log));
    if (!seal) return '\n';
    const since = size || (this.scope.since ?? 0);
    const path = await this.tree.consistency(since, seal);
    return noticeLine({ checkpoint: { note: seal.checkpoint, key: seal.key, since, path } });
  }
}
