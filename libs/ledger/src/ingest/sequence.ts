import type { ChainedRecord, Log, StoredRecord } from '@runledger/log';
import type { Ack } from '@runledger/protocol';
import { Rejection, type Answer } from '../rejection.js';
import { recordsAt } from '../streams/contents.js';
import { revisionOf } from '../streams/snapshot.js';
import { lastSourceSeq, locate, type Source } from '../streams/spans.js';
import type { Transaction } from '../streams/transaction.js';

export type Kept = Pick<StoredRecord | ChainedRecord, 'header' | 'data' | 'content'>;

/** One runner event or controller fact, as deduplication sees it. */
export interface Sourced {
  source: Source;
  /** It may open its source at any number, as a warm session does. */
  opensAnywhere: boolean;
  isSameAs(kept: Kept): boolean;
  /** Adds it to the transaction. */
  write(): Promise<Answer<unknown>> | Answer<undefined>;
}

export interface Sequenced {
  acks: Ack[];
  /** The revision of each item's record, new or not. */
  revisions: number[];
}

export const replayConflict = (what: string): Rejection =>
  new Rejection(
    409,
    'native_event_replay_conflict',
    `${what} is already stored with other content. A resend must be exactly the same.`,
  );

function gap({ instanceId, seq }: Source, expectedSourceSeq: number): Rejection {
  const detail = `Source ${JSON.stringify(instanceId)} sent sourceSeq ${seq}, but ${expectedSourceSeq} comes next. Send from there.`;
  return new Rejection(409, 'native_event_source_gap', detail, { expectedSourceSeq });
}

/** The deduplication table, for events and facts alike: the next number is written, and a stored one is compared. */
export async function sequence(
  log: Log,
  transaction: Transaction,
  runId: string,
  items: Sourced[],
): Promise<Answer<Sequenced>> {
  const acks: Ack[] = [];
  const revisions: number[] = [];

  for (const item of items) {
    const { source } = item;
    const last = lastSourceSeq(transaction.spans, runId, source);
    const isNext = source.seq === last + 1 || (last === 0 && item.opensAnywhere);
    if (isNext) {
      const writing = item.write();
      // Plain output is written at once, and awaiting it would cost more than writing it.
      const written = writing instanceof Promise ? await writing : writing;
      if (written instanceof Rejection) return written.at({ index: acks.length });
    }
    const place = locate(transaction.spans, runId, source);
    if (!place) return gap(source, last + 1).at({ index: acks.length });
    acks.push({ disposition: isNext ? 'committed' : 'duplicate', cursor: place.runSeq });
    revisions.push(place.revision);
  }

  const repeats = acks.flatMap(({ disposition }, index) => (disposition === 'duplicate' ? [index] : []));
  if (repeats.length === 0) return { acks, revisions };
  const kept = keptAt(
    log,
    transaction,
    repeats.map((index) => revisions[index] ?? 0),
  );
  for (const index of repeats) {
    const { value } = await kept.next();
    if (!value || !items[index]?.isSameAs(value))
      return replayConflict(`sourceSeq ${items[index]?.source.seq ?? 0}`).at({ index });
  }
  return { acks, revisions };
}

/** A request can repeat one of its own items, which is not in the log yet. */
async function* keptAt(
  log: Log,
  transaction: Transaction,
  revisions: number[],
): AsyncGenerator<Kept | undefined, undefined> {
  const head = revisionOf(transaction.base);
  const stored = recordsAt(
    log,
    transaction.base.stream,
    revisions.filter((revision) => revision <= head),
  );
  for (const revision of revisions) {
    yield revision > head
      ? transaction.records[revision - head - 1]
      : await stored.next().then((next) => (next.done ? undefined : next.value));
  }
}
