import { toPosition } from '../counted-position.js';
import { decodeOutline } from '../decode.js';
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
