import { createPool, migrate } from '@runledger/postgres';
import type pg from 'pg';
import { isCountedPosition, toCount, toPosition } from '../counted-position.js';
import { checkAppend, checkRevision, checkStream, NotAnErasureError } from '../guards.js';
import { findOrCreateLog, type WantedLog } from '../identity.js';
import type { AppendResult, GrowthPage, LoadedStream, Log, LogPage, LogRange, StreamRange } from '../log.js';
import { toPage } from '../page.js';
import type { ChainedRecord, Position, RecordOutline, StoredRecord } from '../record.js';
import { Waiters } from '../waiters.js';
import { appendFunction } from './append-function.js';
import { appendOnly } from './append-only.js';
import { GroupCommit } from './group-commit.js';
import { GroupLoad } from './group-load.js';
import { GroupRead } from './group-read.js';
import { query, queryValue, statement } from './query.js';
import { readFunctions } from './read-functions.js';
import { recordsTable } from './records-table.js';
import {
  type FiledRow,
  type GrowthRow,
  outlineColumns,
  type OutlineRow,
  storedColumns,
  type StoredRow,
  toFiled,
  toGrowth,
  toOutline,
  toStored,
} from './rows.js';

const migrations = [[recordsTable, appendFunction, readFunctions, appendOnly].join('\n')];

const statements = {
  last: statement('last', 'SELECT runledger.last_position() AS value'),
  stream: statement('stream', `SELECT ${storedColumns} FROM runledger.read_stream($1, $2, $3, $4, $5)`),
  outlines: statement('outlines', `SELECT ${outlineColumns} FROM runledger.read_stream($1, $2, $3, $4, $5)`),
  revisions: statement('revisions', `SELECT ${storedColumns} FROM runledger.read_revisions($1, $2)`),
  all: statement('all', `SELECT ${storedColumns}, stream, revision FROM runledger.read_all($1, $2, $3, $4)`),
  allData: statement('allData', `SELECT ${outlineColumns} FROM runledger.read_all_data($1, $2, $3)`),
  firsts: statement('firsts', `SELECT ${outlineColumns} FROM runledger.read_first_records($1, $2, $3)`),
  growth: statement(
    'growth',
    `SELECT ${outlineColumns}, encode(hash, 'hex') AS hash, from_revision, encode(from_hash, 'hex') AS from_hash
     FROM runledger.read_growth($1, $2) ORDER BY position`,
  ),
  erase: statement('erase', 'SELECT runledger.erase($1, $2) AS value'),
};

/** Reads go through the pool that it is given. Appends have a connection of their own, which no reader can hold up. */
export class PostgresLog implements Log {
  private readonly writer: pg.Pool;
  private readonly commits: GroupCommit;
  private readonly loads: GroupLoad;
  private readonly reads: GroupRead;
  private readonly waiters = new Waiters(() => this.lastPosition());
  private closing: Promise<void> | undefined;

  /** Creates or upgrades the log's tables. The pool stays the caller's to end, after `close`. */
  static async open(pool: pg.Pool, wanted: WantedLog = {}): Promise<PostgresLog> {
    const id = await findOrCreateLog(pool, 'PostgreSQL', wanted);
    await migrate(pool, 'log', migrations);
    return new PostgresLog(id, pool);
  }

  private constructor(
    readonly id: string,
    private readonly pool: pg.Pool,
  ) {
    // The pool hides its password from a spread.
    const options = { ...pool.options, password: pool.options.password };
    const single = { max: 1, idleTimeoutMillis: 0, allowExitOnIdle: true };
    this.writer = createPool({ ...options, ...single }, (error) => pool.emit('error', error));
    this.commits = new GroupCommit(this.writer);
    this.loads = new GroupLoad(pool);
    this.reads = new GroupRead(pool);
  }

  async append(stream: string, expectedRevision: number, records: readonly ChainedRecord[]): Promise<AppendResult> {
    checkAppend(stream, expectedRevision, records);
    const count = await this.commits.append({ stream, expectedRevision, records });
    if (count === 0) return { outcome: 'conflict' };
    const position = toPosition(count);
    this.waiters.advance(position);
    return { outcome: 'committed', position };
  }

  async load(stream: string, afterRevision: number): Promise<LoadedStream> {
    checkStream(stream);
    checkRevision(afterRevision);
    return this.loads.load({ stream, afterRevision });
  }

  async readStream(stream: string, range: StreamRange & { maxBytes: number }): Promise<StoredRecord[]> {
    const rows = await query<StoredRow>(this.pool, statements.stream, streamValues(stream, range, range.maxBytes));
    return rows.map(toStored);
  }

  async readOutlines(stream: string, range: StreamRange): Promise<RecordOutline[]> {
    const rows = await query<OutlineRow>(this.pool, statements.outlines, streamValues(stream, range, Infinity));
    return rows.map(toOutline);
  }

  async readRevisions(stream: string, revisions: readonly number[]): Promise<StoredRecord[]> {
    const ascending = [...new Set(revisions)].sort((a, b) => a - b);
    const [first = 0] = ascending;
    if (ascending.length === 1 && first > 0) return this.reads.read(stream, first);
    return (await query<StoredRow>(this.pool, statements.revisions, [stream, ascending])).map(toStored);
  }

  async readAll({ after, limit, maxBytes }: LogRange & { maxBytes: number }): Promise<LogPage<StoredRecord>> {
    const last = await this.lastPosition();
    const values = [toCount(after), toCount(last), finite(limit), finite(maxBytes)];
    const rows = after < last ? await query<FiledRow>(this.pool, statements.all, values) : [];
    return toPage(toFiled(rows), { after, last, cutShort: true });
  }

  readAllData(range: LogRange): Promise<LogPage<RecordOutline>> {
    return this.outlines(statements.allData, range);
  }

  readFirstRecords(range: LogRange): Promise<LogPage<RecordOutline>> {
    return this.outlines(statements.firsts, range);
  }

  async readGrowth({ after, limit }: LogRange): Promise<GrowthPage> {
    const last = await this.lastPosition();
    if (after >= last) return { streams: [], position: after, atEnd: true };
    const through = Math.min(toCount(after) + limit, toCount(last));
    const rows = await query<GrowthRow>(this.pool, statements.growth, [toCount(after), through]);
    return { streams: rows.map(toGrowth), position: toPosition(through), atEnd: through === toCount(last) };
  }

  async lastPosition(): Promise<Position> {
    const position = toPosition(Number(await queryValue<string>(this.pool, statements.last)));
    this.waiters.advance(position);
    return position;
  }

  isPosition(text: string): boolean {
    return isCountedPosition(text);
  }

  waitForRecords(after: Position, signal: AbortSignal): Promise<void> {
    return this.waiters.wait(after, signal);
  }

  async erase(stream: string, erasureRevision: number): Promise<void> {
    const isErasure = await queryValue<boolean>(this.pool, statements.erase, [stream, erasureRevision]);
    if (!isErasure) throw new NotAnErasureError(stream, erasureRevision);
  }

  close(): Promise<void> {
    this.waiters.close();
    this.closing ??= this.commits.close().then(() => this.writer.end());
    return this.closing;
  }

  private async outlines(read: typeof statements.allData, { after, limit }: LogRange): Promise<LogPage<RecordOutline>> {
    const last = await this.lastPosition();
    const values = [toCount(after), toCount(last), finite(limit)];
    const rows = after < last ? await query<OutlineRow>(this.pool, read, values) : [];
    return toPage(rows.map(toOutline), { after, last, cutShort: rows.length === limit });
  }
}

function streamValues(stream: string, range: StreamRange, maxBytes: number): unknown[] {
  const { afterRevision, throughRevision = Infinity, limit } = range;
  return [stream, afterRevision, finite(throughRevision), finite(limit), finite(maxBytes)];
}

function finite(bound: number): number {
  return Math.min(bound, Number.MAX_SAFE_INTEGER);
}
