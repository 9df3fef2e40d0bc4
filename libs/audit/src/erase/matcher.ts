import { contentOf, textAt } from '@runledger/ledger';
import type { StoredRecord } from '@runledger/log';
import { isJsonObject } from '@runledger/protocol';
import { LRUCache } from 'lru-cache';

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Finds a text in records that it is shown in order. */
export class Matcher {
  /** As it is, and as it stands in JSON that is held in a string, such as a tool's output. */
  private readonly spellings: string[];
  private readonly stored: string[];
  /** The last deltas of each item that is being streamed: as many as the text could have begun in. */
  private readonly streamed = new LRUCache<string, { revision: number; text: string }[]>({ max: 20_000 });

  constructor(private readonly text: string) {
    this.spellings = [...new Set([text, escaped(text)])];
    this.stored = this.spellings.map(escaped);
  }

  /** The revisions of the record's stream that it shows to hold the text, or a part of it. */
  revisionsIn(record: StoredRecord): number[] {
    const { header, content } = record;
    if (!content) return [];
    const split = header.type === 'item.delta' ? this.acrossDeltas(record) : [];
    // The stored form can match by chance, as "nick" does in "\nick".
    const isWithin = this.stored.some((form) => content.text.includes(form)) && this.isIn(contentOf(record), true);
    return isWithin ? [...split, header.revision] : split;
  }

  isPermanentIn({ header: { stream, author, run, source }, data }: StoredRecord): boolean {
    const ids = [decodeURIComponent(stream), author.onBehalfOf, run?.id, source?.instanceId, source?.eventId];
    return this.isIn([ids, data], false);
  }

  private isIn(value: unknown, orKeys: boolean): boolean {
    if (typeof value === 'string') return this.spellings.some((spelling) => value.includes(spelling));
    if (typeof value === 'number') return String(value).includes(this.text);
    if (Array.isArray(value)) return value.some((item) => this.isIn(item, orKeys));
    return isJsonObject(value) && this.isIn(orKeys ? Object.entries(value) : Object.values(value), orKeys);
  }

  /** A transcript joins deltas, so text that none of them holds whole would still be shown. */
  private acrossDeltas(record: StoredRecord): number[] {
    const { stream, revision, run } = record.header;
    const envelope = contentOf(record);
    const text = textAt(envelope, 'payload', 'text');
    if (!text) return [];
    const item = JSON.stringify([stream, run?.id, textAt(envelope, 'itemId'), textAt(envelope, 'payload', 'channel')]);
    const earlier = this.streamed.get(item) ?? [];
    const before = earlier.map((delta) => delta.text).join('');
    const at = (before + text.slice(0, this.text.length - 1)).indexOf(this.text);
    this.streamed.set(item, lastOf([...earlier, { revision, text }], this.text.length - 1));
    return at < 0 ? [] : [...lastOf(earlier, before.length - at).map((delta) => delta.revision), revision];
  }
}

/** The pieces that make up the last `length` characters, the first of them cut to fit. */
function lastOf<Piece extends { text: string }>(pieces: Piece[], length: number): Piece[] {
  const kept: Piece[] = [];
  for (let index = pieces.length - 1, left = length, piece; left > 0 && (piece = pieces[index]); index--) {
    // A slice that is not copied keeps the whole of its string in memory.
    kept.push(piece.text.length > left ? { ...piece, text: structuredClone(piece.text.slice(-left)) } : piece);
    left -= piece.text.length;
  }
  return kept.reverse();
}
