import type { ReadStreamOptions } from '@eventstore/db-client';
import type { Position } from '../record.js';
import type { NewEvent } from './batch-append.js';
import type { Connection } from './connection.js';
import { DamagedStreamError } from './damage.js';
import { type Entry, hasData, isRecordEvent, toEntry } from './events.js';
import { toPosition } from './position.js';

export const eventsPerRead = 1000;
/** A call costs about as much as this many events, so reading them in passing is cheaper than a second call. */
const eventsPerHop = 32;

/** The log's streams, each under the prefix. Revision 1 is event number 0. */
export class Streams {
  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {}

  /**
   * The last event's position, or null for a conflict. The events keep their ids in every attempt, so an append that
   * was committed unheard is acknowledged, and not repeated.
   */
  async append(stream: string, expectedRevision: number, events: NewEvent[]): Promise<Position | null> {
    const name = this.nameOf(stream);
    const result = await this.connection.run((calls) => calls.append(name, expectedRevision, events));
    if (!result) return null;
    const revision = expectedRevision + events.length;
    // A deleted stream accepts "no stream", and carries on from its old numbers.
    if (result.count !== revision || !result.position) throw new DamagedStreamError(name);
    return toPosition(result.position);
  }

  async last(stream: string): Promise<Entry | undefined> {
    const [entry] = await this.read(stream, { direction: 'backwards', fromRevision: 'end', maxCount: 1 });
    return entry;
  }

  /** Fewer than `count` only where the stream ends. */
  async after(stream: string, revision: number, count: number): Promise<Entry[]> {
    const entries: Entry[] = [];
    while (entries.length < count) {
      const from = revision + entries.length;
      const maxCount = Math.min(count - entries.length, eventsPerRead);
      const page = await this.read(stream, { fromRevision: BigInt(from), maxCount });
      if (page.some((entry, index) => entry.revision !== from + index + 1))
        throw new DamagedStreamError(this.nameOf(stream));
      entries.push(...page);
      if (page.length < maxCount) break;
    }
    return entries;
  }

  /** Those of the revisions that exist, in ascending order. Neighbours share a read. */
  async at(stream: string, revisions: readonly number[]): Promise<Entry[]> {
    const wanted = new Set(revisions.filter((revision) => Number.isSafeInteger(revision) && revision > 0));
    const spans: { first: number; last: number }[] = [];
    for (const revision of [...wanted].sort((a, b) => a - b)) {
      const span = spans.at(-1);
      if (span && revision - span.last <= eventsPerHop) span.last = revision;
      else spans.push({ first: revision, last: revision });
    }
    const found: Entry[][] = [];
    for (const { first, last } of spans) {
      const entries = await this.after(stream, first - 1, last - first + 1);
      found.push(entries.filter(({ revision }) => wanted.has(revision)));
    }
    return found.flat();
  }

  /** The entries with `data` after a revision, through `head`. It walks backwards, and jumps over plain output. */
  async dataAfter(head: Entry, revision: number): Promise<Entry[]> {
    const found = head.revision > revision && hasData(head) ? [head] : [];
    let next = hasData(head) ? head.revision - 1 : head.lastData;
    while (next > revision) {
      const from = Math.max(revision, next - eventsPerHop);
      const hop = await this.after(head.stream, from, next - from);
      const [first] = hop;
      if (!first || hop.length < next - from) throw new DamagedStreamError(this.nameOf(head.stream));
      found.push(...hop.filter(hasData).reverse());
      next = Math.min(first.lastData, from);
    }
    return found.reverse();
  }

  private async read(stream: string, range: ReadStreamOptions): Promise<Entry[]> {
    const name = this.nameOf(stream);
    const events = await this.connection.run((calls) => calls.readStream(name, range));
    const isMissing = events === null || (events.length === 0 && range.fromRevision === 'end');
    if (isMissing && (await this.hidesEvents(name))) throw new DamagedStreamError(name);
    if (events?.every(isRecordEvent) === false) throw new DamagedStreamError(name, 'holds events of another program');
    return (events ?? []).map((event) => toEntry(stream, event));
  }

  /** Only its metadata tells a stream that was deleted, or has expired, from one that never was. */
  private async hidesEvents(name: string): Promise<boolean> {
    const range = { direction: 'backwards', fromRevision: 'end', maxCount: 1 } as const;
    const [metadata] = (await this.connection.run((calls) => calls.readStream(`$$${name}`, range))) ?? [];
    return Object.keys(metadata?.data ?? {}).some((key) => key === '$tb' || key === '$maxAge');
  }

  private nameOf(stream: string): string {
    return `${this.prefix}.${stream}`;
  }
}
