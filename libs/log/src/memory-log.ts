import { randomBytes } from 'node:crypto';
import { isCountedPosition, toCount, toPosition } from './counted-position.js';
import { decodeOutline } from './decode.js';
import { growthIn } from './growth.js';
import { checkAppend, closedError, erasedRevisions } from './guards.js';
import type { AppendResult, GrowthPage, LoadedStream, Log, LogPage, LogRange, StreamRange } from './log.js';
import { toPage } from './page.js';
import { type ChainedRecord, type Position, recordFormat, type RecordOutline, type StoredRecord } from './record.js';
import { Waiters } from './waiters.js';

/** Kept as text, like in a database, so that no caller shares an object with the store. */
interface Entry extends Omit<ChainedRecord, 'header' | 'data'> {
  position: Position;
  recordedAt: string;
}

/** A log that lasts as long as its process, for tests and simulations. */
export class MemoryLog implements Log {
  private readonly entries: Entry[] = [];
  private readonly streams = new Map<string, Entry[]>();
  private readonly waiters = new Waiters();
  private closed = false;

  constructor(readonly id = randomBytes(32).toString('hex')) {}

  append(stream: string, expectedRevision: number, records: readonly ChainedRecord[]): Promise<AppendResult> {
    return answer(() => {
      checkAppend(stream, expectedRevision, records);
      if (this.closed) throw closedError();
      const entries = this.entriesOf(stream);
      if (entries.length !== expectedRevision) return { outcome: 'conflict' };
      this.streams.set(stream, entries);
      for (const { header, data, content, ...rest } of records) {
        const position = toPosition(this.entries.length + 1);
        const entry = { position, recordedAt: header.recordedAt, content: content && { ...content }, ...rest };
        entries.push(entry);
        this.entries.push(entry);
      }
      this.waiters.advance(this.last);
      return { outcome: 'committed', position: this.last };
    });
  }

  load(stream: string, afterRevision: number): Promise<LoadedStream> {
    return answer(() => {
      const entries = this.entriesOf(stream);
      const last = entries.at(-1);
      if (!last) return { head: null, records: [] };
      const head = { revision: entries.length, hash: last.hash, recordedAt: last.recordedAt };
      return { head, records: entries.slice(afterRevision).filter(hasData).map(toOutline) };
    });
  }

  readStream(stream: string, range: StreamRange & { maxBytes: number }): Promise<StoredRecord[]> {
    return answer(() => withinBytes(this.slice(stream, range), range.maxBytes).map(toStored));
  }

  readOutlines(stream: string, range: StreamRange): Promise<RecordOutline[]> {
    return answer(() => this.slice(stream, range).map(toOutline));
  }

  readRevisions(stream: string, revisions: readonly number[]): Promise<StoredRecord[]> {
    const ascending = [...new Set(revisions)].sort((a, b) => a - b);
    return answer(() => ascending.flatMap((revision) => this.entriesOf(stream)[revision - 1] ?? []).map(toStored));
  }

  readAll({ after, limit, maxBytes }: LogRange & { maxBytes: number }): Promise<LogPage<StoredRecord>> {
    return answer(() => {
      const start = toCount(after);
      const records = withinBytes(this.entries.slice(start, start + limit), maxBytes).map(toStored);
      return toPage(records, { after, last: this.last, cutShort: true });
    });
  }

  readAllData(range: LogRange): Promise<LogPage<RecordOutline>> {
    return answer(() => this.outlinesWhere(hasData, range));
  }

  readFirstRecords(range: LogRange): Promise<LogPage<RecordOutline>> {
    const firsts = new Set([...this.streams.values()].map(([first]) => first));
    return answer(() => this.outlinesWhere((entry) => firsts.has(entry), range));
  }

  async readGrowth(range: LogRange): Promise<GrowthPage> {
    return growthIn(this, await this.readAll({ ...range, maxBytes: Infinity }));
  }

  lastPosition(): Promise<Position> {
    return answer(() => this.last);
  }

  isPosition(text: string): boolean {
    return isCountedPosition(text);
  }

  waitForRecords(after: Position, signal: AbortSignal): Promise<void> {
    return this.waiters.wait(after, signal);
  }

  erase(stream: string, erasureRevision: number): Promise<void> {
    return answer(() => {
      const entries = this.entriesOf(stream);
      const erasure = entries[erasureRevision - 1];
      for (const revision of erasedRevisions(stream, erasureRevision, erasure && toOutline(erasure))) {
        const entry = entries[revision - 1];
        if (entry) entry.content = null;
      }
    });
  }

  close(): Promise<void> {
    this.closed = true;
    this.waiters.close();
    return Promise.resolve();
  }

  private get last(): Position {
    return toPosition(this.entries.length);
  }

  private outlinesWhere(matches: (entry: Entry) => boolean, { after, limit }: LogRange): LogPage<RecordOutline> {
    const records: RecordOutline[] = [];
    for (let index = toCount(after); index < this.entries.length && records.length < limit; index++) {
      const entry = this.entries[index];
      if (entry && matches(entry)) records.push(toOutline(entry));
    }
    return toPage(records, { after, last: this.last, cutShort: records.length === limit });
  }

  private entriesOf(stream: string): Entry[] {
    return this.streams.get(stream) ?? [];
  }

  private slice(stream: string, { afterRevision, throughRevision = Infinity, limit }: StreamRange): Entry[] {
    return this.entriesOf(stream).slice(afterRevision, Math.min(throughRevision, afterRevision + limit));
  }
}

/** Turns a throw into a rejection, which is how a real store fails. */
function answer<Result>(work: () => Result): Promise<Result> {
  return new Promise((resolve) => resolve(work()));
}

function hasData(entry: Entry): boolean {
  return entry.dataJson !== null;
}

function withinBytes(entries: Entry[], maxBytes: number): Entry[] {
  let bytes = 0;
  const firstOver = entries.findIndex(({ content }) => (bytes += Buffer.byteLength(content?.text ?? '')) > maxBytes);
  return firstOver === -1 ? entries : entries.slice(0, Math.max(firstOver, 1));
}

function toOutline(entry: Entry): RecordOutline {
  return decodeOutline(entry.position, recordFormat, entry.headerJson, entry.dataJson);
}

function toStored(entry: Entry): StoredRecord {
  const { content, commitment, hash } = entry;
  return { ...toOutline(entry), format: recordFormat, content: content && { ...content }, commitment, hash };
}
