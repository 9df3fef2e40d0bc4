import { contentOf, recordsAt, resultIn, textAt, valueAt } from '@runledger/ledger';
import type { Log, StoredRecord } from '@runledger/log';
import { limits, runResultSchema, type QueryOf, type ResponseOf, type TranscriptItem } from '@runledger/protocol';
import type { Entry, RunIndex } from './run-index.js';
import { stepOf } from './steps.js';

export type Query = QueryOf<'getTranscript'>;
export type Page = ResponseOf<'getTranscript'>;

/** The content that is read for one page's items, or for the final answer. */
const pageBytes = limits.pageBytes / 2;

/** The index may move on while text is being read, so what the page needs of it is copied first. */
export async function readPage(
  log: Log,
  stream: string,
  index: RunIndex,
  query: Query,
): Promise<Omit<Page, 'partial'>> {
  const { throughSeq, answer, result, artifacts, diagnostics } = index;
  const { entries, nextCursor } = select(index.entries, query);
  const [items, finalAnswer, outcome] = await Promise.all([
    readItems(log, stream, entries),
    answer ? readAnswer(log, stream, answer) : null,
    readOutcome(log, stream, [...artifacts, ...diagnostics, ...(result === undefined ? [] : [result])]),
  ]);
  return { items, nextCursor, throughSeq, finalAnswer, ...outcome };
}

function select(all: Entry[], { cursor, limit, order, changedAfter }: Query) {
  const direction = order === 'asc' ? 1 : -1;
  const isPastCursor = ({ firstSeq }: Entry): boolean =>
    cursor === undefined || (firstSeq - Number(cursor)) * direction > 0;
  const entries: Entry[] = [];
  let bytes = 0;
  for (const entry of order === 'asc' ? all : all.toReversed()) {
    if (entry.lastSeq <= changedAfter || !isPastCursor(entry)) continue;
    bytes += entry.bytes + (entry.heading?.bytes ?? 0);
    const last = entries.at(-1);
    if (last && (entries.length === limit || bytes > pageBytes)) return { entries, nextCursor: String(last.firstSeq) };
    entries.push({ ...entry, pieces: [...entry.pieces] });
  }
  return { entries, nextCursor: null };
}

async function readEvents(log: Log, stream: string, revisions: number[]) {
  const records = revisions.length === 0 ? [] : await log.readRevisions(stream, revisions);
  return new Map(
    records.map((record) => {
      const envelope = contentOf(record);
      const step = envelope === null ? null : stepOf(record.header.type, envelope);
      return [record.header.revision, step && { ...step, turnId: textAt(envelope, 'turnId') }];
    }),
  );
}

/** Null if any of it has been erased since it was indexed. */
function joined(events: Awaited<ReturnType<typeof readEvents>>, pieces: number[]): string | null {
  const texts = pieces.map((revision) => events.get(revision)?.text);
  return texts.includes(undefined) ? null : texts.join('');
}

async function readItems(log: Log, stream: string, entries: Entry[]): Promise<TranscriptItem[]> {
  const revisions = entries.flatMap(({ heading, pieces }) => (heading ? [heading.revision, ...pieces] : []));
  const events = await readEvents(log, stream, revisions);
  return entries.map(({ firstSeq, lastSeq, attempt, status, startedAt, heading, pieces }) => {
    const first = heading && events.get(heading.revision);
    return {
      firstSeq,
      lastSeq,
      attempt,
      turnId: first?.turnId ?? null,
      itemId: first?.id ?? null,
      kind: first ? (first.kind ?? 'text') : 'erased',
      channel: events.get(pieces[0] ?? 0)?.channel ?? first?.channel ?? null,
      status,
      tool: first?.tool ?? null,
      text: first ? joined(events, pieces) : null,
      startedAt,
    };
  });
}

async function readAnswer(log: Log, stream: string, answer: Entry): Promise<string | null> {
  const parts: Entry[] = [];
  let part: Entry | null = answer;
  for (let bytes = 0; part && bytes < pageBytes; part = part.previous) {
    parts.unshift(part);
    bytes += part.bytes;
  }
  const pieces = parts.flatMap(({ pieces: own }) => own);
  const text = joined(await readEvents(log, stream, pieces), pieces);
  return part && text !== null ? `[cut: the beginning is in the items]…${text}` : text;
}

type Outcome = Pick<Page, 'summary' | 'artifacts' | 'diagnostics'>;

async function readOutcome(log: Log, stream: string, revisions: number[]): Promise<Outcome> {
  const outcome: Outcome = { summary: null, artifacts: [], diagnostics: [] };
  for await (const record of recordsAt(log, stream, revisions)) addToOutcome(outcome, record);
  return outcome;
}

const resultFields = runResultSchema.shape;

function addToOutcome(outcome: Outcome, record: StoredRecord): void {
  const envelope = contentOf(record);
  const seq = record.header.run?.seq ?? 0;
  const field = (name: string): string | null => textAt(envelope, 'payload', name)?.slice(0, 4096) ?? null;
  if (record.header.type === 'harness.diagnostic') {
    const code = field('code');
    if (code !== null) outcome.diagnostics.push({ code, classification: field('classification'), seq });
  } else if (record.header.type === 'artifact.generated') {
    const ref = field('reference');
    if (ref !== null) outcome.artifacts.push({ kind: field('mediaType') ?? 'file', ref, title: null, seq });
  } else {
    const result = resultIn(envelope);
    outcome.summary = textAt(result, 'summary');
    for (const { kind, ref, title = null } of resultFields.artifacts.safeParse(valueAt(result, 'artifacts')).data ?? [])
      outcome.artifacts.push({ kind, ref, title, seq });
  }
}
