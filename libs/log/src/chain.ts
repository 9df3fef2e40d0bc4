import { hash, randomFillSync } from 'node:crypto';
import { canonicalJson } from '@runledger/protocol/canonical-json.js';
import { type ChainedRecord, type Content, type Data, type Header, recordFormat, type StoredRecord } from './record.js';

const saltBytes = 16;
const digestBytes = 32;

export function sha256Hex(text: string): string {
  return hash('sha256', text);
}

/** `previousHash` is the hash of the stream's last record, or the log's id. `contentText` is canonical JSON. */
export function chainRecord(
  previousHash: string,
  header: Header,
  data: Data | null,
  contentText: string | null,
): ChainedRecord {
  const headerJson = canonicalJson(header);
  const dataJson = data && canonicalJson(data);
  const content = contentText === null ? null : { salt: freshSalt(), text: contentText };
  const commitment = content && commitTo(content);
  const hash = recordHash(previousHash, headerJson, dataJson, commitment);
  return { header, data, headerJson, dataJson, content, commitment, hash };
}

/**
 * Whether the record follows `previousHash` and is unchanged. Missing content passes: only the rest of the stream
 * can tell whether its erasure was recorded.
 */
export function verifyRecord(previousHash: string, stored: Omit<StoredRecord, 'position'>): boolean {
  const { format, header, data, content, commitment } = stored;
  if (format !== recordFormat) return false;
  if (content && !(isWellFormed(content) && commitTo(content) === commitment)) return false;
  return stored.hash === recordHash(previousHash, canonicalJson(header), canonicalJson(data), commitment);
}

/** Decoding hex stops at a bad digit, and UTF-8 spells every lone surrogate alike: either could hide a change. */
function isWellFormed({ salt, text }: Content): boolean {
  return /^[0-9a-f]{32}$/.test(salt) && text.isWellFormed();
}

export function recordHash(
  previous: string,
  headerJson: string,
  dataJson: string | null,
  commitment: string | null,
): string {
  return sha256Hex(
    `[${recordFormat},${canonicalJson(previous)},${headerJson},${dataJson ?? 'null'},${canonicalJson(commitment)}]`,
  );
}

const saltedDigest = Buffer.alloc(saltBytes + digestBytes);

export function commitTo({ salt, text }: Content): string {
  saltedDigest.write(salt, 0, 'hex');
  saltedDigest.write(sha256Hex(text), saltBytes, 'hex');
  return hash('sha256', saltedDigest);
}

// One call of the system's generator costs more than all of a record's hashing, so salts are drawn in bulk.
const salts = Buffer.alloc(saltBytes * 1024);
let saltOffset = salts.length;

function freshSalt(): string {
  if (saltOffset === salts.length) {
    randomFillSync(salts);
    saltOffset = 0;
  }
  saltOffset += saltBytes;
  return salts.toString('hex', saltOffset - saltBytes, saltOffset);
}
