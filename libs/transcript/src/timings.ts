import {
  lastRunSeq,
  readRunTask,
  Rejection,
  revisionOfRunSeq,
  toEntry,
  type Answer,
  type Ledger,
} from '@runledger/ledger';
import type { RecordOutline } from '@runledger/log';
import type { QueryOf, ResponseOf } from '@runledger/protocol';

type Page = ResponseOf<'getTimings'>;
type Timing = Page['items'][number];

/** Timings are facts with `data`, so they are found without reading the run's output, and outlast an erasure. */
export async function readTimings(
  ledger: Ledger,
  tenant: string,
  runId: string,
  { cursor = '0', limit }: QueryOf<'getTimings'>,
): Promise<Answer<Page>> {
  const snapshot = await readRunTask(ledger, tenant, runId);
  if (snapshot instanceof Rejection) return snapshot;
  const firstSeq = Number(cursor) + 1;
  if (firstSeq > lastRunSeq(snapshot.spans, runId)) return { items: [], nextCursor: null };

  const { records } = await ledger.log.load(snapshot.stream, revisionOfRunSeq(snapshot.spans, runId, firstSeq) - 1);
  const found = records.flatMap((record) => {
    const { run } = record.header;
    const timing = run?.id === runId && timingOf(record);
    return timing ? [{ timing, seq: run.seq }] : [];
  });
  return {
    items: found.slice(0, limit).map(({ timing }) => timing),
    nextCursor: found.length > limit ? String(found[limit - 1]?.seq) : null,
  };
}

function timingOf(record: RecordOutline): Timing | null {
  const entry = toEntry(record);
  const { source, origin, recordedAt } = record.header;
  const shared = { attempt: source?.attempt ?? 1, recordedAt: origin?.at ?? recordedAt };
  if (entry.type === 'run.startup.step') {
    const { step, durationMs, outcome } = entry.data;
    return { kind: 'startup', name: step, durationMs, outcome, ...shared };
  }
  if (entry.type !== 'run.phase.timing' || entry.data.phase === null) return null;
  const { phase, durationMs, outcome } = entry.data;
  return { kind: 'phase', name: phase, durationMs, outcome, ...shared };
}
