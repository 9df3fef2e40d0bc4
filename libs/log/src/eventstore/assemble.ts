// Joins events with the parts that PostgreSQL keeps for them.
import { sha256Hex } from '../chain.js';
import { MisfiledRecordError } from '../log.js';
import type { RecordOutline, StoredRecord } from '../record.js';
import { DamagedStreamError } from './damage.js';
import { type Body, type Entry, hasData } from './events.js';
import type { Parts } from './parts.js';

type WholeEntry = Omit<Entry, 'body'> & { body: Body };

export async function withBodies(parts: Parts, entries: Entry[]): Promise<WholeEntry[]> {
  const overflowing = entries.flatMap((entry) => (entry.body ? [] : { ...entry, key: entry.overflow }));
  const texts = (await parts.read(overflowing)).values();
  return entries.map((entry) => {
    const body = entry.body ?? parseBody(entry, texts.next().value?.text);
    const { stream, revision } = body.header;
    if (revision !== entry.revision) throw new DamagedStreamError(entry.stream);
    if (stream !== entry.stream || hasData(entry) !== (body.data !== null))
      throw new MisfiledRecordError(stream, revision);
    return { ...entry, body };
  });
}

function parseBody({ stream, revision, overflow }: Entry, text: string | null | undefined): Body {
  if (text && sha256Hex(text) === overflow) return JSON.parse(text) as Body;
  throw new DamagedStreamError(stream, `has lost the part of revision ${revision} that PostgreSQL keeps`);
}

export async function toOutlines(parts: Parts, entries: Entry[]): Promise<RecordOutline[]> {
  return (await withBodies(parts, entries)).map(({ position, body: { header, data } }) => ({ position, header, data }));
}

/** The page ends early past `maxBytes` of content, but never before its first record. */
export async function toStored(parts: Parts, entries: Entry[], maxBytes: number): Promise<StoredRecord[]> {
  const whole = await withBodies(parts, entries);
  const addresses = whole.map(({ stream, revision, body }) => ({ stream, revision, key: body.commitment }));
  const contents = await parts.read(addresses, maxBytes);
  return whole.slice(0, contents.length).map(({ position, format, body }, index) => {
    const { salt, text } = contents[index] ?? {};
    return { position, format, ...body, content: salt && typeof text === 'string' ? { salt, text } : null };
  });
}
