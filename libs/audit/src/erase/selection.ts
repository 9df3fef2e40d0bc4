import { ledgerAuthor } from '@runledger/domain';
import { isErasure, readRunTask, refusedBy, Rejection, type Answer, type Ledger } from '@runledger/ledger';
import { startPosition, type Log, type Position, type StoredRecord } from '@runledger/log';
import type { BodyOf } from '@runledger/protocol';
import { logPages, streamPages } from '../paging.js';
import { Matcher } from './matcher.js';

/** Which content to erase: where to look, and what to take. */
export interface Selection {
  by: 'task' | 'run' | 'event' | 'author' | 'match' | 'retention';
  pages: AsyncIterable<StoredRecord[]>;
  /** The revisions of this record's stream to erase on account of it. */
  pick(record: StoredRecord): number[];
  isPermanentIn?(record: StoredRecord): boolean;
}

/** The reasons for earlier erasures stay, since an audit lists them. */
export const those =
  (matches: (record: StoredRecord) => boolean): Selection['pick'] =>
  (record) =>
    record.content && !isErasure(record.header) && matches(record) ? [record.header.revision] : [];

export async function select(ledger: Ledger, tenant: string, request: BodyOf<'erase'>): Promise<Answer<Selection>> {
  const { log } = ledger;
  const { task = '', run, seq, author, match, allTenants } = request;
  if (match !== undefined || author !== undefined) {
    const pages = tenantPages(log, allTenants ? undefined : tenant, await log.lastPosition());
    if (match === undefined) return { by: 'author', pages, pick: those((record) => isBy(author, record)) };
    const matcher = new Matcher(match);
    const pick = (record: StoredRecord): number[] => matcher.revisionsIn(record);
    return { by: 'match', pages, pick, isPermanentIn: (record) => matcher.isPermanentIn(record) };
  }

  const snapshot = await (run === undefined ? ledger.reader.read(tenant, task) : readRunTask(ledger, tenant, run));
  if (snapshot instanceof Rejection) return snapshot;
  if (!snapshot.head) return refusedBy('task_not_found');
  const pages = streamPages(log, snapshot.stream, { throughRevision: snapshot.head.revision });
  if (run === undefined) return { by: 'task', pages, pick: those(() => true) };
  const pick = those(({ header }) => header.run?.id === run && header.run.seq === (seq ?? header.run.seq));
  return { by: seq === undefined ? 'run' : 'event', pages, pick };
}

/** A token's name counts as its holder's, though an admin wrote it. */
function isBy(id: string | undefined, { header: { author, stream }, data }: StoredRecord): boolean {
  const isName = stream === 'tokens' && data?.id === id;
  return isName || author.onBehalfOf === id || (author.id === id && author.kind !== ledgerAuthor.kind);
}

async function* tenantPages(log: Log, tenant: string | undefined, through: Position): AsyncGenerator<StoredRecord[]> {
  const isOfTenant = ({ header, data }: StoredRecord): boolean =>
    tenant === undefined || (header.tenant ?? data?.tenant) === tenant;
  for await (const page of logPages(log, startPosition)) {
    yield page.records.filter((record) => record.position <= through && isOfTenant(record));
    if (page.position >= through) return;
  }
}
