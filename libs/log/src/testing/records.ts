import { canonicalJson } from '@runledger/protocol';
import { chainRecord } from '../chain.js';
import { type Log, startPosition } from '../log.js';
import type { ChainedRecord, Data, Header, StoredRecord } from '../record.js';

export interface Draft {
  type?: string;
  data?: Data;
  content?: unknown;
}

export const recordedAt = '2027-01-02T03:04:05.678Z';
export const wholeStream = { afterRevision: 0, limit: 1000, maxBytes: Infinity };
export const wholeLog = { after: startPosition, limit: 1000, maxBytes: Infinity };

export const output = (content: unknown = 'output'): Draft => ({ content });
export const fact = (data: Data = { n: 1 }): Draft => ({ data, content: 'fact' });
export const erasure = (...revisions: unknown[]): Draft => ({ type: 'content.erased', data: { revisions } });

export function header(stream: string, revision: number, type = 'item.delta'): Header {
  const author = { kind: 'runner', id: 'r1' } as const;
  return { author, extractor: 1, masker: 1, recordedAt, revision, stream, tenant: 'default', type };
}

export function chain(stream: string, head: { revision: number; hash: string }, drafts: Draft[]): ChainedRecord[] {
  let { revision, hash } = head;
  return drafts.map(({ type, data, content }) => {
    const text = content === undefined ? null : canonicalJson(content);
    const record = chainRecord(hash, header(stream, ++revision, type), data ?? null, text);
    hash = record.hash;
    return record;
  });
}

export function appendAt(log: Log, stream: string, revision: number, ...drafts: Draft[]) {
  return log.append(stream, revision, chain(stream, { revision, hash: log.id }, drafts));
}

/** Appends at the stream's head, and returns what was written. */
export async function write(log: Log, stream: string, ...drafts: Draft[]) {
  const head = (await log.load(stream, Number.MAX_SAFE_INTEGER)).head ?? { revision: 0, hash: log.id };
  const records = chain(stream, head, drafts);
  const result = await log.append(stream, head.revision, records);
  if (result.outcome !== 'committed') throw new Error(`Conflict on ${stream}`);
  return { records, position: result.position };
}

export const revisionsOf = (records: { header: Header }[]) => records.map(({ header }) => header.revision);
export const namesOf = (records: { header: Header }[]) =>
  records.map(({ header }) => `${header.stream}@${header.revision}`);

/** Follows the log from its start, as a projection would, until it has seen `count` records. */
export async function follow(log: Log, count: number): Promise<StoredRecord[]> {
  const seen: StoredRecord[] = [];
  const signal = AbortSignal.timeout(30_000);
  for (let after = startPosition; seen.length < count;) {
    await log.waitForRecords(after, signal);
    signal.throwIfAborted();
    const page = await log.readAll({ after, limit: 50, maxBytes: Infinity });
    seen.push(...page.records);
    after = page.position;
  }
  return seen;
}
