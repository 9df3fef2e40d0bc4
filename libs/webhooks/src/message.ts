import { parseTaskStream, toEntry } from '@runledger/ledger';
import { sha256Hex, type Position, type RecordOutline } from '@runledger/log';

export interface Message {
  tenant: string;
  type: string;
  /** A stream's name can be too long for an index, so a task goes by the digest of it. */
  task: string;
  revision: number;
  position: Position;
  body: string;
}

/** What a record is announced as, if anything. A body holds ids and codes only, so an erasure has nothing to find in it. */
export function messageOf(record: RecordOutline): Message | undefined {
  const { stream, origin, revision, recordedAt: timestamp } = record.header;
  const details = origin ? undefined : detailsOf(record);
  const ids = details && parseTaskStream(stream);
  if (!ids) return undefined;
  const { type } = record.header;
  const body = JSON.stringify({ type, timestamp, data: { ...ids, revision, ...details } });
  return { tenant: ids.tenant, type, task: sha256Hex(stream), revision, position: record.position, body };
}

function detailsOf(record: RecordOutline): object | undefined {
  const entry = toEntry(record);
  if (entry.type === 'task.status_changed') {
    const { from, to, cause, code = null, reason } = entry.data;
    return { from, to, cause, code, reason };
  }
  if (entry.type !== 'task.stuck') return undefined;
  const { status, state, cause, reason } = entry.data;
  return { status, state, cause, reason };
}
