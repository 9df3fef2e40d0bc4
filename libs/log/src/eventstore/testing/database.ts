// The storage rules of EventStoreDB, as its documentation and source give them. It is not the server.
import { randomUUID } from 'node:crypto';

export interface NewEvent {
  id: string;
  type: string;
  contentType: string;
  data: Uint8Array;
}

export interface Event extends NewEvent {
  stream: string;
  number: number;
  offset: number;
}

export type Expected = number | 'no_stream' | 'any';
export type Outcome = { last: Event } | { refused: 'conflict' | 'deleted' | 'too_large'; current: number };

export interface Range {
  from: number | 'start' | 'end';
  backwards: boolean;
  count: number;
}

const maxAppendBytes = 1024 * 1024;

export class Database {
  readonly all: Event[] = [];
  private readonly streams = new Map<string, Event[]>();
  private readonly tombstoned = new Set<string>();
  private end = 0;

  constructor() {
    this.writeJson('$users', '$User', 'admin');
  }

  append(stream: string, expected: Expected, events: NewEvent[]): Outcome {
    const stored = this.streams.get(stream) ?? [];
    const current = stored.length - 1;
    const bytes = events.reduce((sum, { type, data }) => sum + data.length + 2 * type.length, 0);
    if (bytes > maxAppendBytes) return { refused: 'too_large', current };
    if (this.tombstoned.has(stream)) return { refused: 'deleted', current };
    const after = expected === 'any' ? current : expected === 'no_stream' ? -1 : expected;
    if (after !== current) {
      const isResend = events.every(({ id }, index) => stored[after + 1 + index]?.id === id);
      if (isResend) return { last: stored[after + events.length] };
      const recreates = expected === 'no_stream' && this.firstVisible(stream) > current;
      if (!recreates) return { refused: 'conflict', current };
    }
    this.streams.set(stream, stored);
    for (const event of events) {
      stored.push({ ...event, stream, number: stored.length, offset: (this.end += 97) });
      this.all.push(stored[stored.length - 1]);
      this.end += event.data.length;
    }
    return { last: stored[stored.length - 1] };
  }

  readStream(stream: string, { from, backwards, count }: Range): Event[] | 'not_found' | 'deleted' {
    if (this.tombstoned.has(stream)) return 'deleted';
    const stored = this.streams.get(stream) ?? [];
    const first = this.firstVisible(stream);
    if (first >= stored.length) return 'not_found';
    const start = from === 'start' ? 0 : from === 'end' ? stored.length : from;
    if (!backwards) return stored.slice(Math.max(start, first), Math.max(start, first) + count);
    const end = Math.min(start + 1, stored.length);
    return stored.slice(Math.max(end - count, first), end).reverse();
  }

  /** An offset is the start of an event, so a forward read includes that event and a backward read does not. */
  readAll({ from, backwards, count }: Range): Event[] | 'invalid' {
    const index =
      from === 'start' ? 0 : from === 'end' ? this.all.length : this.all.findLastIndex(({ offset }) => offset === from);
    if (index === -1) return 'invalid';
    return backwards
      ? this.all.slice(Math.max(index - count, 0), index).reverse()
      : this.all.slice(index, index + count);
  }

  writeJson(stream: string, type: string, data: unknown): void {
    const event = { id: randomUUID(), type, contentType: 'application/json', data: Buffer.from(JSON.stringify(data)) };
    this.append(stream, 'any', [event]);
  }

  /** Hides the events before a number, or by default all of them, as a soft delete does. They stay in $all. */
  truncate(stream: string, before = this.streams.get(stream)?.length): void {
    this.writeJson(`$$${stream}`, '$metadata', { $tb: before });
  }

  tombstone(stream: string): void {
    this.writeJson(stream, '$streamDeleted', {});
    this.tombstoned.add(stream);
  }

  private firstVisible(stream: string): number {
    const metadata = this.streams.get(`$$${stream}`)?.at(-1);
    return metadata ? (JSON.parse(Buffer.from(metadata.data).toString()).$tb ?? 0) : 0;
  }
}
