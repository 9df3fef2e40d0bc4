// How a record is laid out as an event. Its content is never in it, because an event cannot be erased in part.
import { randomUUID } from 'node:crypto';
import type { RecordedEvent } from '@eventstore/db-client';
import { sha256Hex } from '../chain.js';
import { UnknownFormatError } from '../guards.js';
import { type ChainedRecord, type Data, type Header, type Position, recordFormat } from '../record.js';
import type { NewEvent } from './batch-append.js';
import { toPosition } from './position.js';

const eventType = 'record';

/** Under the 1 MiB that servers before 25.1 allow by default. They count an event's data, and its type twice. */
const appendBytes = 1_000_000;
/** Bounds the memory of a read, which can be limited only by a count of events. */
const bodyBytes = 32 * 1024;
/** An event without its body: the type, two numbers, and a digest with its key. */
const frameBytes = 140;

export const maxAppendRecords = Math.floor(appendBytes / frameBytes);

export interface Body {
  header: Header;
  data: Data | null;
  commitment: string | null;
  hash: string;
}

type Payload = {
  format: number;
  /** The stream's last revision with `data`, this one included, or 0. A load follows these instead of reading output. */
  lastData: number;
} & ({ body: Body; overflow?: undefined } | { body?: undefined; overflow: string });

/** A record's event, as read. `overflow` is the digest of a body that is kept in PostgreSQL. */
export type Entry = Payload & { stream: string; revision: number; position: Position };

/** What PostgreSQL keeps for a record: its content under its commitment, or its body under its digest. */
export interface Part {
  revision: number;
  key: string;
  salt: string | null;
  text: string;
}

/** Each call draws new event ids, so the server takes a resend of these events, and nothing else, for the same append. */
export function encodeAppend(
  records: readonly ChainedRecord[],
  lastDataBefore: number,
): { events: NewEvent[]; parts: Part[]; lastData: number } {
  const parts: Part[] = [];
  let room = appendBytes - records.length * frameBytes;
  let lastData = lastDataBefore;
  const events = records.map(({ header: { revision }, headerJson, dataJson, content, commitment, hash }) => {
    if (dataJson !== null) lastData = revision;
    if (content && commitment !== null) parts.push({ revision, key: commitment, ...content });
    const text = `{"header":${headerJson},"data":${dataJson ?? 'null'},"commitment":${JSON.stringify(commitment)},"hash":"${hash}"}`;
    const bytes = Buffer.byteLength(text);
    if (bytes <= Math.min(room, bodyBytes)) {
      room -= bytes;
      return toEvent(lastData, `"body":${text}`);
    }
    // Splitting the append would give up its atomicity, so what does not fit is committed with the content.
    const overflow = sha256Hex(text);
    parts.push({ revision, key: overflow, salt: null, text });
    return toEvent(lastData, `"overflow":"${overflow}"`);
  });
  return { events, parts, lastData };
}

function toEvent(lastData: number, member: string): NewEvent {
  return { id: randomUUID(), type: eventType, json: `{"format":${recordFormat},"lastData":${lastData},${member}}` };
}

export function isRecordEvent({ type }: RecordedEvent): boolean {
  return type === eventType;
}

export function positionOf({ position }: RecordedEvent): Position {
  if (!position) throw new Error('EventStoreDB sent an event without its position');
  return toPosition(position);
}

/** A store's own events are trusted to be what `encodeAppend` wrote; checking that is the work of `verifyRecord`. */
export function toEntry(stream: string, event: RecordedEvent): Entry {
  const payload = event.data as Payload;
  if (payload.format > recordFormat) throw new UnknownFormatError(payload.format);
  return { ...payload, stream, revision: Number(event.revision) + 1, position: positionOf(event) };
}

export function hasData({ lastData, revision }: Entry): boolean {
  return lastData === revision;
}
