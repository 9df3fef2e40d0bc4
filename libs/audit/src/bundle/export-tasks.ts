import { parseTaskStream, taskStream, textAt } from '@runledger/ledger';
import { startPosition, type Data, type StoredRecord } from '@runledger/log';
import { streamPages } from '../paging.js';
import { keyStream, rulesStream, sizeAfter } from '../seal/records.js';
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
  /** The id of each activation that has gone out. */
  private readonly policies: (string | null)[] = [];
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
    yield* this.streams([rulesStream]);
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
      let isEmpty = true;
      for await (const page of streamPages(this.seals.store.log, stream)) {
        if (page.some(({ data }) => this.needsNewerRules(data))) text += await this.newerRules();
        yield text + this.lines(page);
        [text, isEmpty] = ['', false];
      }
      yield isEmpty || stream === rulesStream ? text : noticeLine({ finished: [stream] });
    }
  }

  private lines(page: StoredRecord[]): string {
    this.records += page.length;
    for (const { header, data } of page) if (header.stream === rulesStream) this.policies.push(textAt(data, 'id'));
    return page.map((record) => recordLine(record, this.withContent)).join('');
  }

  /** A policy can be activated, and decided under, while the export runs. */
  private needsNewerRules(data: Data | null): boolean {
    const rules = textAt(data, 'basis', 'rules');
    return rules !== null && !this.policies.includes(rules);
  }

  private async newerRules(): Promise<string> {
    let text = '';
    for await (const page of streamPages(this.seals.store.log, rulesStream, { afterRevision: this.policies.length }))
      text += this.lines(page);
    return text;
  }

  private async newerCheckpoint(size: number): Promise<string> {
    const seal = (this.seal = await newestSeal(this.seals.store.log));
    if (!seal) return '\n';
    const since = size || (this.scope.since ?? 0);
    const path = await this.tree.consistency(since, seal);
    return noticeLine({ checkpoint: { note: seal.checkpoint, key: seal.key, since, path } });
  }
}
