import {
  chainRecord,
  LogUnavailableError,
  type ChainedRecord,
  type Data,
  type Head,
  type Log,
  type RecordOutline,
} from '@runledger/log';
import { canonicalJson, maskerVersion, type Author } from '@runledger/protocol';
import { timeAfter, type Clock } from '../clock.js';
import { extractorVersion } from '../ingest/observe.js';
import { revisionOf } from './snapshot.js';

export interface NewRecord {
  type: string;
  author: Author;
  data: Data;
  content?: unknown;
}

/** A record that belongs to no run, chained to its stream's head. */
export function chainAfter(
  { log, clock }: { log: Log; clock: Clock },
  { stream, tenant, head }: { stream: string; tenant: string | null; head: Head | null },
  { type, author, data, content }: NewRecord,
): ChainedRecord {
  const place = { stream, tenant, revision: revisionOf({ head }) + 1, recordedAt: timeAfter(clock, head) };
  const header = { ...place, type, author, masker: maskerVersion, extractor: extractorVersion };
  return chainRecord(head?.hash ?? log.id, header, data, content === undefined ? null : canonicalJson(content));
}

const maxConflicts = 100;

/** A stream other than a task's: tokens, rules, a workspace, a run id. Each record is applied once, in order. */
export class FollowedStream {
  private head: Head | null = null;

  constructor(
    private readonly store: { log: Log; clock: Clock },
    readonly name: string,
    private readonly tenant: string | null,
    private readonly apply: (record: Pick<RecordOutline, 'header' | 'data'>) => void,
  ) {}

  get revision(): number {
    return revisionOf({ head: this.head });
  }

  async refresh(): Promise<void> {
    const { head, records } = await this.store.log.load(this.name, this.revision);
    this.take(head, records);
  }

  /** Appends after `expectedRevision`. False if someone else did first, and then the stream has been refreshed. */
  async tryAppend(expectedRevision: number, next: NewRecord): Promise<boolean> {
    if (expectedRevision !== this.revision) return false;
    const record = chainAfter(this.store, { stream: this.name, tenant: this.tenant, head: this.head }, next);
    const { outcome } = await this.store.log.append(this.name, expectedRevision, [record]);
    const { revision, recordedAt } = record.header;
    if (outcome === 'committed') this.take({ revision, recordedAt, hash: record.hash }, [record]);
    else await this.refresh();
    return outcome === 'committed';
  }

  /** Decides against the newest state until the append goes through, or there is nothing left to append. */
  async update(decide: () => NewRecord | undefined): Promise<void> {
    await this.refresh();
    for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
      const record = decide();
      if (!record || (await this.tryAppend(this.revision, record))) return;
    }
    throw new LogUnavailableError(`Too many writers are contending for ${this.name}.`);
  }

  private take(head: Head | null, records: Pick<RecordOutline, 'header' | 'data'>[]): void {
    const known = this.revision;
    if (revisionOf({ head }) <= known) return;
    for (const record of records) if (record.header.revision > known) this.apply(record);
    this.head = head;
  }
}
