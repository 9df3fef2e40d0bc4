import { setTimeout as sleep } from 'node:timers/promises';
import { exists, findRun } from '@runledger/domain';
import { startPosition, type Log, type Position, type StoredRecord } from '@runledger/log';
import type { QueryOf, TailRecord } from '@runledger/protocol';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { readRunTask } from '../runs/events.js';
import { contentOf } from '../streams/contents.js';
import { parseTaskStream, revisionOf, type Snapshot } from '../streams/snapshot.js';

const page = { limit: 1000, maxBytes: 256 * 1024 };
/** Lets records gather, so that a busy log is read in pages and not once for each commit. */
const restMs = 25;

export interface Tail<Item = TailRecord> {
  /** Where it begins, in the form of a Last-Event-ID. */
  after: string;
  pages: AsyncIterable<Item[]>;
}

/** A tenant's task records in commit order. The next page is read only when asked for, so a slow reader costs no memory. */
export async function openTail(
  ledger: Ledger,
  tenant: string,
  query: QueryOf<'tail'>,
  signal: AbortSignal,
): Promise<Answer<Tail>> {
  const { log } = ledger;
  const snapshot = await scope(ledger, tenant, query);
  if (snapshot instanceof Rejection) return snapshot;
  const from = query.after ?? (snapshot ? 'start' : 'now');
  const last = await log.lastPosition();
  const after = from === 'start' ? startPosition : from === 'now' ? last : from;
  // A position past the end is another log's, and waiting for it would silently skip records.
  if (!log.isPosition(after) || after > last) {
    return new Rejection(400, 'invalid_request', 'Resume from the id of an earlier event, or from "start" or "now".');
  }

  async function* pages(stream: Snapshot | undefined): AsyncGenerator<TailRecord[]> {
    for await (const records of stream ? followStream(log, stream, after, signal) : followLog(log, after, signal))
      yield records.flatMap((record) => (record.header.tenant === tenant ? select(record, query) : []));
  }
  return { after: after === startPosition ? 'start' : after, pages: pages(snapshot) };
}

async function scope(
  ledger: Ledger,
  tenant: string,
  { task, run }: QueryOf<'tail'>,
): Promise<Answer<Snapshot | undefined>> {
  if (task === undefined) return run === undefined ? undefined : readRunTask(ledger, tenant, run);
  const snapshot = await ledger.reader.read(tenant, task);
  if (!exists(snapshot.task)) return refusedBy('task_not_found');
  return run === undefined || findRun(snapshot.task, run) ? snapshot : refusedBy('run_not_found');
}

function select(record: StoredRecord, query: QueryOf<'tail'>): TailRecord[] {
  const { position, data, header } = record;
  const { revision, type, author, recordedAt, run } = header;
  const taskId = parseTaskStream(header.stream)?.taskId;
  const isOutput = data === null || data.signal === 'output';
  if (
    taskId === undefined ||
    (isOutput && !query.output) ||
    (query.type ?? type) !== type ||
    (query.run ?? run?.id) !== run?.id
  )
    return [];
  return [
    {
      position,
      taskId,
      revision,
      type,
      author,
      recordedAt,
      runId: run?.id ?? null,
      seq: run?.seq ?? null,
      data,
      content: contentOf(record),
    },
  ];
}

async function* followLog(log: Log, from: Position, signal: AbortSignal): AsyncGenerator<StoredRecord[]> {
  for (let after = from; !signal.aborted;) {
    const { records, position, atEnd } = await log.readAll({ after, ...page });
    after = position;
    yield records;
    if (atEnd) await rest(log, after, signal);
  }
}

async function* followStream(
  log: Log,
  snapshot: Snapshot,
  from: Position,
  signal: AbortSignal,
): AsyncGenerator<StoredRecord[]> {
  for (let afterRevision = await revisionAt(log, snapshot, from); !signal.aborted;) {
    const seen = await log.lastPosition();
    const records = await log.readStream(snapshot.stream, { afterRevision, ...page });
    afterRevision += records.length;
    yield records.filter(({ position }) => position > from);
    if (records.length === 0) await rest(log, seen, signal);
  }
}

async function rest(log: Log, after: Position, signal: AbortSignal): Promise<void> {
  await sleep(restMs);
  await log.waitForRecords(after, signal);
}

/** The stream's last revision at or before a position, found by halving. */
async function revisionAt(log: Log, snapshot: Snapshot, position: Position): Promise<number> {
  let low = 0;
  for (let high = position === startPosition ? 0 : revisionOf(snapshot); low < high;) {
    const middle = Math.ceil((low + high) / 2);
    const [record] = await log.readOutlines(snapshot.stream, { afterRevision: middle - 1, limit: 1 });
    if (record && record.position <= position) low = middle;
    else high = middle - 1;
  }
  return low;
}
