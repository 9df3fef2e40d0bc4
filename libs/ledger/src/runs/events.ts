import { findRun } from '@runledger/domain';
import { sha256Hex, type Data, type StoredRecord } from '@runledger/log';
import { isJsonObject, limits, type QueryOf, type RunEvent } from '@runledger/protocol';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { contentOf } from '../streams/contents.js';
import type { Snapshot } from '../streams/snapshot.js';
import { lastRunSeq, revisionOfRunSeq } from '../streams/spans.js';
import { textAt, valueAt } from '../streams/texts.js';

/** The current stream of the task that a run belongs to. */
export async function readRunTask(ledger: Ledger, tenant: string, runId: string): Promise<Answer<Snapshot>> {
  const taskId = await ledger.runIds.taskOf(tenant, runId);
  const snapshot = taskId === undefined ? undefined : await ledger.reader.read(tenant, taskId);
  return snapshot && findRun(snapshot.task, runId) ? snapshot : refusedBy('run_not_found');
}

export async function listRunEvents(
  ledger: Ledger,
  tenant: string,
  runId: string,
  { afterSeq, limit }: QueryOf<'listRunEvents'>,
): Promise<Answer<RunEvent[]>> {
  const snapshot = await readRunTask(ledger, tenant, runId);
  if (snapshot instanceof Rejection) return snapshot;
  const throughSeq = Math.min(afterSeq + limit, lastRunSeq(snapshot.spans, runId));
  if (throughSeq <= afterSeq) return [];

  const records = await ledger.log.readStream(snapshot.stream, {
    afterRevision: revisionOfRunSeq(snapshot.spans, runId, afterSeq + 1) - 1,
    throughRevision: revisionOfRunSeq(snapshot.spans, runId, throughSeq),
    // The task's other records lie in between, and are read past.
    limit: limit + limits.pageItems,
    maxBytes: limits.pageBytes,
  });
  const page: RunEvent[] = [];
  let containers = 0;
  for (const record of records) {
    if (record.header.run?.id !== runId) continue;
    containers += countBrackets(record.content?.text ?? '');
    if (containers > limits.containers && page.length > 0) break;
    page.push(toRunEvent(record, record.header.run));
  }
  return page;
}

/** At least as many as the objects and arrays that parsing would make. */
function countBrackets(json: string): number {
  let count = 0;
  for (const bracket of '[{')
    for (let at = json.indexOf(bracket); at !== -1; at = json.indexOf(bracket, at + 1)) count++;
  return count;
}

/** A fact's or decision's own fields, without the ledger's bookkeeping. */
export const payloadOf = ({ basis, generation, ...payload }: Data): Record<string, unknown> => payload;

/** An imported event that has no runner's envelope is given as its system stored it. */
function loggedPayload(record: StoredRecord): Record<string, unknown> | null {
  const payload = valueAt(contentOf(record), 'payload');
  return isJsonObject(payload) ? payload : null;
}

/** In the shape of Paperclip's run-events API. */
function toRunEvent(record: StoredRecord, run: { id: string; seq: number }): RunEvent {
  const { revision, recordedAt, source, origin } = record.header;
  const logged = !source && record.header.type === 'mirror.logged' ? record : undefined;
  const type = textAt(logged?.data, 'eventType') ?? record.header.type;
  const isPrp = source !== undefined && source.kind !== 'controller';
  const prpEvent = isPrp ? contentOf(record) : null;
  const version = valueAt(prpEvent, 'schemaVersion');
  const payload: Record<string, unknown> | null = isPrp
    ? prpEvent === null
      ? null
      : { prpEvent }
    : logged
      ? loggedPayload(logged)
      : payloadOf(record.data ?? {});
  return {
    runId: run.id,
    seq: run.seq,
    revision,
    eventType: type,
    level: type.includes('failed') ? 'error' : record.data?.runnerDisposition === 'blocked' ? 'warn' : 'info',
    payload,
    sourceInstanceId: source?.instanceId ?? null,
    sourceEventId: source?.eventId ?? null,
    sourceSeq: source?.seq ?? null,
    sourcePayloadSha256: isPrp && record.content ? sha256Hex(record.content.text) : null,
    protocolSchemaVersion: typeof version === 'number' ? version : null,
    createdAt: origin?.at ?? recordedAt,
  };
}
