import type { Header } from '@runledger/log';

/**
 * Consecutive revisions of a task's stream that share a run and a source, linked newest first.
 *
 * A record that cannot join the newest span is always given `data`. So the records with `data` and the head are enough
 * to rebuild every span, and spans give each run's and each source's numbering with no index and no read of output.
 */
export interface Span {
  firstRevision: number;
  lastRevision: number;
  /** The numbers in these two are those of the first record. */
  run: Header['run'];
  source: Header['source'];
  /** Whether this run, up to and including this span, has an event whose id does not follow from its sequence. */
  freeIds: boolean;
  previous: Span | null;
}

export type Source = NonNullable<Header['source']>;

/** Paperclip and the SDK number their event ids this way. Such an id is unique because its sequence is. */
export const hasFreeId = (runId: string, source: Source | undefined): boolean =>
  source?.eventId !== undefined && source.eventId !== `${source.instanceId}:${runId}:${source.seq}`;

/** A controller's facts are numbered apart from a runner's events, even under one instance id. */
const isSameSource = (a: Source | undefined, b: Source | undefined): boolean =>
  a?.instanceId === b?.instanceId && (a?.kind === 'controller') === (b?.kind === 'controller');

export function joinsSpan(span: Span | null, runId: string | undefined, source: Source | undefined): boolean {
  return (
    span !== null &&
    span.run?.id === runId &&
    isSameSource(span.source, source) &&
    span.source?.attempt === source?.attempt &&
    (span.freeIds || runId === undefined || !hasFreeId(runId, source))
  );
}

/** Takes in the plain output up to a revision. */
export const spansThrough = (newest: Span | null, lastRevision: number): Span | null =>
  newest && newest.lastRevision < lastRevision ? extended(newest, lastRevision) : newest;

/** It runs for every event, and a spread is far slower. */
function extended({ firstRevision, run, source, freeIds, previous }: Span, lastRevision: number): Span {
  return { firstRevision, lastRevision, run, source, freeIds, previous };
}

export function addToSpans(newest: Span | null, header: Header): Span {
  const { revision, run, source } = header;
  const previous = spansThrough(newest, revision - 1);
  if (previous && joinsSpan(previous, run?.id, source)) return extended(previous, revision);
  const freeIds =
    run !== undefined &&
    (hasFreeId(run.id, source) || (run.seq > 1 && newestSpanOf(previous, run.id)?.freeIds === true));
  return { firstRevision: revision, lastRevision: revision, run, source, freeIds, previous };
}

export type RunSpan = Span & { run: NonNullable<Span['run']> };

const isOfRun = (span: Span, runId: string): span is RunSpan => span.run?.id === runId;

/** Newest first. It stops at the run's first record, so earlier runs cost nothing. */
function findSpan(newest: Span | null, runId: string, matches: (span: RunSpan) => boolean): RunSpan | undefined {
  for (let span = newest; span; span = span.previous) {
    if (!isOfRun(span, runId)) continue;
    if (matches(span)) return span;
    if (span.run.seq === 1) break;
  }
  return undefined;
}

export const newestSpanOf = (newest: Span | null, runId: string): RunSpan | undefined =>
  findSpan(newest, runId, () => true);

const extent = (span: Span): number => span.lastRevision - span.firstRevision;

export function lastRunSeq(newest: Span | null, runId: string): number {
  const span = newestSpanOf(newest, runId);
  return span ? span.run.seq + extent(span) : 0;
}

/** The `seq` of a run's last record at or before a revision, or 0. */
export function runSeqAt(newest: Span | null, runId: string, revision: number): number {
  const span = findSpan(newest, runId, ({ firstRevision }) => firstRevision <= revision);
  return span ? span.run.seq + Math.min(extent(span), revision - span.firstRevision) : 0;
}

/** The revision of a run's record, for a `seq` from 1 to `lastRunSeq`. */
export function revisionOfRunSeq(newest: Span | null, runId: string, seq: number): number {
  const span = findSpan(newest, runId, ({ run }) => run.seq <= seq);
  return span ? span.firstRevision + seq - span.run.seq : 0;
}

export function lastSourceSeq(newest: Span | null, runId: string, source: Source): number {
  const span = findSpan(newest, runId, (other) => isSameSource(other.source, source));
  return span?.source ? span.source.seq + extent(span) : 0;
}

/** Where a source's number is stored, if it is. */
export function locate(
  newest: Span | null,
  runId: string,
  source: Source,
): { revision: number; runSeq: number } | undefined {
  const span = findSpan(
    newest,
    runId,
    (other) => isSameSource(other.source, source) && (other.source?.seq ?? 0) <= source.seq,
  );
  const offset = source.seq - (span?.source?.seq ?? 0);
  return span && offset <= extent(span)
    ? { revision: span.firstRevision + offset, runSeq: span.run.seq + offset }
    : undefined;
}
