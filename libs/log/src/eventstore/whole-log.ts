import type { RecordedEvent } from '@eventstore/db-client';
import { type LogRange, startPosition } from '../log.js';
import { GroupQueue } from '../postgres/group-queue.js';
import type { Position } from '../record.js';
import type { Connection } from './connection.js';
import { type Entry, isRecordEvent, positionOf, toEntry } from './events.js';
import { isOffsetPosition, toOffsets } from './position.js';
import { eventsPerRead } from './streams.js';

const unbounded = { count: Infinity, bytes: Infinity };
const fewestPerRead = 32;

/** The log's records in $all, which also holds the server's own events and those of other programs. */
export class WholeLog {
  private readonly lookUps = new GroupQueue(() => this.findLast(), { group: unbounded, queue: unbounded });
  private last = startPosition;
  /** Through here, no record lies after `last`. */
  private searched: Position;

  /** `origin` is the position of the log's marker, which precedes its every record. */
  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
    private readonly origin: Position,
  ) {
    this.searched = origin;
  }

  /** Callers that arrive during a look-up share the next one. */
  async lastPosition(): Promise<Position> {
    return (await this.lookUps.submit(undefined, { count: 1, bytes: 0 })).result;
  }

  /** The first entries that match, as far as `last`. The client cannot ask the server to filter a read. */
  async scan({ after, limit }: LogRange, last: Position, matches: (entry: Entry) => boolean): Promise<Entry[]> {
    if (!isOffsetPosition(after)) throw new RangeError(`${JSON.stringify(after)} is not a position in this log`);
    const found: Entry[] = [];
    let maxCount = Math.max(limit + 1, fewestPerRead);
    for (
      let reached = after < this.origin ? this.origin : after;
      reached < last && found.length < limit;
      maxCount *= 2
    ) {
      const range = { fromPosition: toOffsets(reached), maxCount: Math.min(maxCount, eventsPerRead) };
      const events = await this.connection.run((calls) => calls.readAll(range));
      const later = events.filter((event) => positionOf(event) > reached);
      for (const event of later) {
        reached = positionOf(event);
        const entry = reached <= last ? this.entryOf(event) : undefined;
        if (entry && matches(entry) && found.push(entry) === limit) break;
      }
      if (later.length === 0) throw new Error(`EventStoreDB's $all ends before position ${last}`);
    }
    return found;
  }

  /** Searches backwards, and through no foreign event twice. */
  private async findLast(): Promise<Position> {
    let end: Position | undefined;
    let reached: Position | undefined;
    for (let maxCount = 1; ; maxCount = Math.min(maxCount * fewestPerRead, eventsPerRead)) {
      const range = { direction: 'backwards', fromPosition: reached ? toOffsets(reached) : 'end', maxCount } as const;
      const events = await this.connection.run((calls) => calls.readAll(range));
      const oldest = events.at(-1);
      const record = events.find((event) => this.streamOf(event) !== undefined);
      end ??= events.map(positionOf)[0];
      reached = oldest && positionOf(oldest);
      if (record) this.last = positionOf(record);
      if (record || !reached || reached <= this.searched) break;
    }
    this.searched = end ?? this.searched;
    return this.last;
  }

  private entryOf(event: RecordedEvent): Entry | undefined {
    const stream = this.streamOf(event);
    const entry = stream === undefined ? undefined : toEntry(stream, event);
    // An append to a deleted stream lands at the wrong revision. It was never acknowledged.
    return entry?.body && entry.body.header.revision !== entry.revision ? undefined : entry;
  }

  private streamOf(event: RecordedEvent): string | undefined {
    const isOurs = isRecordEvent(event) && event.streamId.startsWith(`${this.prefix}.`);
    return isOurs ? event.streamId.slice(this.prefix.length + 1) : undefined;
  }
}
