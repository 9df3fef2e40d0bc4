import type { ChainedRecord, Head, Position, RecordOutline, StoredRecord } from './record.js';

/** Sorts before the position of every record. */
export const startPosition: Position = '';

export type AppendResult = { outcome: 'committed'; position: Position } | { outcome: 'conflict' };

export interface LoadedStream {
  /** Null when the stream has no record. */
  head: Head | null;
  /** The records that have `data`, through the head. */
  records: RecordOutline[];
}

export interface StreamRange {
  afterRevision: number;
  throughRevision?: number;
  limit: number;
}

export interface LogRange {
  after: Position;
  limit: number;
}

export interface LogPage<Item> {
  records: Item[];
  /** Everything through here has been looked at. It can lie past the last record of a filtered read. */
  position: Position;
  /** Nothing more had been committed when the page was read. */
  atEnd: boolean;
}

/** How a stream grew within a stretch of the log: its head before that stretch, and after it. */
export interface Growth {
  stream: string;
  /** The hash is null where there is no such record, as at revision 0. */
  from: { revision: number; hash: string | null };
  to: { revision: number; hash: string };
}

export interface GrowthPage extends Omit<LogPage<never>, 'records'> {
  /** In the order of their last records. */
  streams: Growth[];
}

/**
 * An append-only log of streams. Its only guard is the expected revision, and an append touches one stream, because
 * that is all that PostgreSQL and EventStoreDB both promise. Every read sees every append acknowledged before it began.
 */
export interface Log {
  /** Random, fixed when the log is created. It is the `previous` hash of each stream's first record. */
  readonly id: string;

  /**
   * Appends all of the records or none, and resolves once they are durable. `expectedRevision` is 0 for a new stream.
   * After a LogUnavailableError the outcome is unknown: reload the stream before deciding anything.
   */
  append(stream: string, expectedRevision: number, records: readonly ChainedRecord[]): Promise<AppendResult>;

  /** The head and the records with `data` after a revision, from one snapshot. Plain output costs nothing. */
  load(stream: string, afterRevision: number): Promise<LoadedStream>;

  /** A page of a stream, with content. It ends early past `maxBytes` of content, but holds at least one record. */
  readStream(stream: string, range: StreamRange & { maxBytes: number }): Promise<StoredRecord[]>;

  /** A page of a stream, without content. */
  readOutlines(stream: string, range: StreamRange): Promise<RecordOutline[]>;

  /** Those of the revisions that exist, in ascending order, with content. */
  readRevisions(stream: string, revisions: readonly number[]): Promise<StoredRecord[]>;

  /** A page of the whole log in commit order, with content, bounded like `readStream`. No later commit sorts earlier. */
  readAll(range: LogRange & { maxBytes: number }): Promise<LogPage<StoredRecord>>;

  /** Like `readAll`, but only the records that have `data`, and without content. Plain output costs nothing. */
  readAllData(range: LogRange): Promise<LogPage<RecordOutline>>;

  /** Like `readAllData`, but only each stream's first record, which lists the streams in the order they began. */
  readFirstRecords(range: LogRange): Promise<LogPage<RecordOutline>>;

  /** The streams that grew within the next `limit` records at most. */
  readGrowth(range: LogRange): Promise<GrowthPage>;

  /** The position of the last record, or `startPosition`. */
  lastPosition(): Promise<Position>;

  /** Whether text from outside, such as a Last-Event-ID, has the form of this store's positions. */
  isPosition(text: string): boolean;

  /** Resolves once a record exists after the position, whichever process wrote it, or when the signal aborts. */
  waitForRecords(after: Position, signal: AbortSignal): Promise<void>;

  /**
   * Removes the content and salt of the revisions that the `content.erased` record at `erasureRevision` names in
   * `data.revisions`. There is no other way to change a record. Repeating it is harmless.
   */
  erase(stream: string, erasureRevision: number): Promise<void>;

  /** Waits for the appends under way, and stops any background work. */
  close(): Promise<void>;
}

/** The store could not be reached, or is overloaded. An append may or may not have been committed. */
export class LogUnavailableError extends Error {
  override readonly name = 'LogUnavailableError';
}

/** The store keeps a record under another stream or revision than its header names. */
export class MisfiledRecordError extends Error {
  override readonly name = 'MisfiledRecordError';

  constructor(
    readonly stream: string,
    readonly revision: number,
  ) {
    super(`Revision ${revision} of ${stream} is stored in another record's place. Run \`runledger verify\`.`);
  }
}
