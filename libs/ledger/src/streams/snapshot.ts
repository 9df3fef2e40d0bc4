import { evolve, initialState, type Entry, type TaskState } from '@runledger/domain';
import { parseStreamName, streamName, type Head, type LoadedStream, type RecordOutline } from '@runledger/log';
import { addToSpans, spansThrough, type Span } from './spans.js';

/** A task's stream as it stood at one head. It is never changed, so any number of readers can share it. */
export interface Snapshot {
  tenant: string;
  stream: string;
  head: Head | null;
  task: TaskState;
  spans: Span | null;
}

export const taskStream = (tenant: string, taskId: string): string => streamName('task', tenant, taskId);

export function parseTaskStream(stream: string): { tenant: string; taskId: string } | undefined {
  const { kind, ids } = parseStreamName(stream);
  const [tenant, taskId] = ids;
  return kind === 'task' && tenant !== undefined && taskId !== undefined ? { tenant, taskId } : undefined;
}

export const emptySnapshot = (tenant: string, taskId: string): Snapshot => ({
  tenant,
  stream: taskStream(tenant, taskId),
  head: null,
  task: initialState(taskId),
  spans: null,
});

export const revisionOf = ({ head }: Pick<Snapshot, 'head'>): number => head?.revision ?? 0;

/** An erasure changes no answer, so the rules never see it. A runner's event of that name is not one. */
export const isErasure = ({ type, source }: RecordOutline['header']): boolean => type === 'content.erased' && !source;

export function advance(snapshot: Snapshot, { head, records }: LoadedStream): Snapshot {
  if (revisionOf({ head }) === revisionOf(snapshot)) return snapshot;
  let { task, spans } = snapshot;
  for (const record of records) {
    if (!isErasure(record.header)) task = evolve(task, toEntry(record));
    spans = addToSpans(spans, record.header);
  }
  return { ...snapshot, head, task, spans: spansThrough(spans, revisionOf({ head })) };
}

/** Only the ledger writes `data`, and always from an Entry, so this is the one place that takes its type on trust. */
export function toEntry({ header, data }: Pick<RecordOutline, 'header' | 'data'>): Entry {
  const { revision, author, type, run, source } = header;
  const at = header.origin?.at ?? header.recordedAt;
  if (!run) return { revision, at, author, type, data } as Entry;
  // A runner chooses its event types, so they are never taken for the ledger's or a controller's.
  if (!source || source.kind === 'controller') return { revision, at, author, type, data, runId: run.id } as Entry;
  return { revision, at, author, type: 'runner.event', data, runId: run.id, attempt: source.attempt } as Entry;
}
