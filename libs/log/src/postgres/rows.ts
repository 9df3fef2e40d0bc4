import { sha256Hex } from '../chain.js';
import { toPosition } from '../counted-position.js';
import { decodeOutline } from '../decode.js';
import { type Growth, MisfiledRecordError } from '../log.js';
import type { RecordOutline, StoredRecord } from '../record.js';

export const outlineColumns = 'position, format, header, data';

export interface OutlineRow {
  position: string;
  format: number;
  header: string;
  data: string | null;
}

export const storedColumns = `${outlineColumns}, encode(hash, 'hex') AS hash, encode(commitment, 'hex') AS commitment,
  encode(salt, 'hex') AS salt, content`;

export interface StoredRow extends OutlineRow {
  hash: string;
  commitment: string | null;
  salt: string | null;
  content: string | null;
}

export function toOutline(row: OutlineRow): RecordOutline {
  return decodeOutline(toPosition(Number(row.position)), row.format, row.header, row.data);
}

export function toStored(row: StoredRow): StoredRecord {
  const { position, header, data } = toOutline(row);
  const { format, hash, commitment, salt, content: text } = row;
  const content = salt === null || text === null ? null : { salt, text };
  return { position, header, data, format, content, commitment, hash };
}

export interface FiledRow extends StoredRow {
  stream: string;
  revision: string;
}

/** Streams are read by two columns that no hash covers. So a read of the whole log holds them to the header. */
export function toFiled(rows: FiledRow[]): StoredRecord[] {
  const names = new Map<string, string>();
  return rows.map((row) => {
    const record = toStored(row);
    const { stream, revision } = record.header;
    if (!names.has(row.stream) && sha256Hex(stream).startsWith(row.stream.replaceAll('-', '')))
      names.set(row.stream, stream);
    if (names.get(row.stream) !== stream || Number(row.revision) !== revision)
      throw new MisfiledRecordError(stream, revision);
    return record;
  });
}

export interface GrowthRow extends OutlineRow {
  hash: string;
  from_revision: string;
  from_hash: string | null;
}

export function toGrowth(row: GrowthRow): Growth {
  const { stream, revision } = toOutline(row).header;
  const from = { revision: Number(row.from_revision), hash: row.from_hash };
  return { stream, from, to: { revision, hash: row.hash } };
}
