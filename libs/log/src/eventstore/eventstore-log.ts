import { LRUCache } from 'lru-cache';
import type pg from 'pg';
import { growthIn } from '../growth.js';
import { checkAppend, checkRevision, checkStream, closedError, erasedRevisions } from '../guards.js';
import type { WantedLog } from '../identity.js';
import {
  type AppendResult,
  type GrowthPage,
  type LoadedStream,
  type Log,
  type LogPage,
  type LogRange,
  LogUnavailableError,
  type StreamRange,
} from '../log.js';
import { toPage } from '../page.js';
import type { ChainedRecord, Position, RecordOutline, StoredRecord } from '../record.js';
import { Waiters } from '../waiters.js';
import { toOutlines, toStored, withBodies } from './assemble.js';
import { Connection, type Timing } from './connection.js';
import { encodeAppend, type Entry, hasData, maxAppendRecords } from './events.js';
import { pair } from './pairing.js';
import { Parts } from './parts.js';
import { isOffsetPosition } from './position.js';
import { eventsPerRead, Streams } from './streams.js';
import { type EventStoreOptions, parseTarget } from './target.js';
import { WholeLog } from './whole-log.js';

const defaultTiming = { callMs: 5000, retryMs: 6000 };
const maxRecordsUnderWay = 100_000;

/** EventStoreDB holds the records and decides their order. PostgreSQL holds what can be erased. */
export class EventStoreLog implements Log {
  private readonly waiters = new Waiters(() => this.lastPosition());
  /** Saves an append the read of the event that it follows. */
  private readonly heads = new LRUCache<string, { revision: number; lastData: number }>({ max: 20_000 });
  private readonly appends = new Set<Promise<unknown>>();
  private recordsUnderWay = 0;
  private closed = false;

  /** Pairs a new database with an unused prefix, or checks the pair. The pool stays the caller's to end, after `close`. */
  static async open(
    pool: pg.Pool,
    options: EventStoreOptions & { timing?: Timing },
    wanted: WantedLog = {},
  ): Promise<EventStoreLog> {
    const target = parseTarget(options);
    const { prefix } = target;
    const connection = new Connection(target, options.timing ?? defaultTiming);
    try {
      const { id, origin } = await pair(pool, connection, prefix, wanted);
      const wholeLog = new WholeLog(connection, prefix, origin);
      // Reading $all is a right of its own, and its lack should stop the start instead of every follower.
      await wholeLog.lastPosition();
      return new EventStoreLog(id, connection, new Streams(connection, prefix), wholeLog, await Parts.open(pool));
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  private constructor(
    readonly id: string,
    private readonly connection: Connection,
    private readonly streams: Streams,
    private readonly wholeLog: WholeLog,
    private readonly parts: Parts,
  ) {}

  async append(stream: string, expectedRevision: number, records: readonly ChainedRecord[]): Promise<AppendResult> {
    checkAppend(stream, expectedRevision, records);
    if (records.length > maxAppendRecords)
      throw new RangeError(`An append to EventStoreDB holds at most ${maxAppendRecords} records`);
    if (this.closed) throw closedError();
    if (this.recordsUnderWay + records.length > maxRecordsUnderWay)
      throw new LogUnavailableError('The log is overloaded: too much is waiting for EventStoreDB');
    const append = this.commit(stream, expectedRevision, records);
    this.appends.add(append);
    this.recordsUnderWay += records.length;
    try {
      return await append;
    } finally {
      this.appends.delete(append);
      this.recordsUnderWay -= records.length;
    }
  }

  async load(stream: string, afterRevision: number): Promise<LoadedStream> {
    checkStream(stream);
    checkRevision(afterRevision);
    const last = await this.streams.last(stream);
    const [head] = await withBodies(this.parts, last ? [last] : []);
    if (!last || !head) return { head: null, records: [] };
    const { revision, lastData, body } = head;
    this.heads.set(stream, { revision, lastData });
    return {
      head: { revision, hash: body.hash, recordedAt: body.header.recordedAt },
      records: await toOutlines(this.parts, await this.streams.dataAfter(last, afterRevision)),
    };
  }

  async readStream(stream: string, range: StreamRange & { maxBytes: number }): Promise<StoredRecord[]> {
    return toStored(this.parts, await this.slice(stream, range), range.maxBytes);
  }

  async readOutlines(stream: string, range: StreamRange): Promise<RecordOutline[]> {
    return toOutlines(this.parts, await this.slice(stream, range));
  }

  async readRevisions(stream: string, revisions: readonly number[]): Promise<StoredRecord[]> {
    return toStored(this.parts, await this.streams.at(stream, revisions), Infinity);
  }

  async readAll(range: LogRange & { maxBytes: number }): Promise<LogPage<StoredRecord>> {
    const last = await this.lastPosition();
    const entries = await this.wholeLog.scan(range, last, () => true);
    const records = await toStored(this.parts, entries, range.maxBytes);
    const cutShort = records.length < entries.length || entries.length === range.limit;
    return toPage(records, { after: range.after, last, cutShort });
  }

  readAllData(range: LogRange): Promise<LogPage<RecordOutline>> {
    return this.outlinesWhere(hasData, range);
  }

  readFirstRecords(range: LogRange): Promise<LogPage<RecordOutline>> {
    return this.outlinesWhere(({ revision }) => revision === 1, range);
  }

  async readGrowth(range: LogRange): Promise<GrowthPage> {
    const last = await this.lastPosition();
    const entries = await withBodies(this.parts, await this.wholeLog.scan(range, last, () => true));
    const records = entries.map(({ position, body }) => ({ position, ...body }));
    return growthIn(this, toPage(records, { after: range.after, last, cutShort: records.length === range.limit }));
  }

  async lastPosition(): Promise<Position> {
    const position = await this.wholeLog.lastPosition();
    this.waiters.advance(position);
    return position;
  }

  isPosition(text: string): boolean {
    return isOffsetPosition(text);
  }

  waitForRecords(after: Position, signal: AbortSignal): Promise<void> {
    return this.waiters.wait(after, signal);
  }

  async erase(stream: string, erasureRevision: number): Promise<void> {
    const [erasure] = await toOutlines(this.parts, await this.streams.at(stream, [erasureRevision]));
    await this.parts.erase(stream, erasedRevisions(stream, erasureRevision, erasure));
    // An append that a crash cut off may have left a copy of the same text. Pages overlap, so that none is empty.
    for (let after = 0; await this.sweep(stream, after, eventsPerRead);) after += eventsPerRead - 1;
  }

  async close(): Promise<void> {
    this.closed = true;
    this.waiters.close();
    await Promise.allSettled(this.appends);
    this.connection.close();
  }

  private async commit(
    stream: string,
    expectedRevision: number,
    records: readonly ChainedRecord[],
  ): Promise<AppendResult> {
    const lastDataBefore = await this.lastDataAt(stream, expectedRevision);
    if (lastDataBefore === undefined) return { outcome: 'conflict' };
    const { events, parts, lastData } = encodeAppend(records, lastDataBefore);
    await this.parts.commit({ stream, expectedRevision, parts });
    const position = await this.streams.append(stream, expectedRevision, events);
    if (position === null) {
      if (parts.length > 0) await this.sweep(stream, expectedRevision, records.length);
      return { outcome: 'conflict' };
    }
    this.heads.set(stream, { revision: expectedRevision + records.length, lastData });
    this.waiters.advance(position);
    return { outcome: 'committed', position };
  }

  /** Undefined when the stream is not that long. */
  private async lastDataAt(stream: string, revision: number): Promise<number | undefined> {
    if (revision === 0) return 0;
    const head = this.heads.get(stream);
    return (head?.revision === revision ? head : (await this.streams.at(stream, [revision]))[0])?.lastData;
  }

  /** Removes the parts of appends that lost their place in the stream. False once it has reached the stream's end. */
  private async sweep(stream: string, after: number, count: number): Promise<boolean> {
    const entries = await withBodies(this.parts, await this.streams.after(stream, after, count));
    if (entries.length === 0) return false;
    const reached = after + entries.length;
    const isEnd = entries.length < count;
    const keys = entries.flatMap(({ overflow, body }) => [overflow ?? [], body.commitment ?? []].flat());
    await this.parts.keepOnly(stream, { after, through: isEnd ? Number.MAX_SAFE_INTEGER : reached, reached }, keys);
    return !isEnd;
  }

  private slice(stream: string, { afterRevision, throughRevision = Infinity, limit }: StreamRange): Promise<Entry[]> {
    return this.streams.after(stream, afterRevision, Math.min(limit, throughRevision - afterRevision));
  }

  private async outlinesWhere(matches: (entry: Entry) => boolean, range: LogRange): Promise<LogPage<RecordOutline>> {
    const last = await this.lastPosition();
    const records = await toOutlines(this.parts, await this.wholeLog.scan(range, last, matches));
    return toPage(records, { after: range.after, last, cutShort: records.length === range.limit });
  }
}
