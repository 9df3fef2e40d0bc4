import type { ChainedRecord, Header, StoredRecord } from '@runledger/log';
import { canonicalJson, isJsonObject } from '@runledger/protocol';
import { z } from 'zod';
import { hashSchema, leafSchema } from '../seal/records.js';

export const bundleVersion = 1;

const count = z.int().nonnegative();
const path = z.array(hashSchema).max(64);

/** The first line. `tenant` is null for the whole log. */
const openingSchema = z.strictObject({
  version: z.literal(bundleVersion),
  log: hashSchema,
  tenant: z.string().nullable(),
  task: z.string().nullable(),
  content: z.boolean(),
  exportedAt: z.iso.datetime(),
  /** How many seals a whole log's bundle holds. */
  seals: count,
  /** The last checkpoint that the server remembers signing, outside its database. */
  lastSigned: z.string().nullable(),
});
export type Opening = z.infer<typeof openingSchema>;

export const keyFilePattern = /^\w[\w.-]*\.key$/;

/** What lives outside the log. It makes a bundle a backup. */
const secretsSchema = z.strictObject({
  keys: z.record(z.string().regex(keyFilePattern), z.string()),
  webhooks: z.array(
    z.object({
      id: z.string(),
      tenant: z.string(),
      url: z.url(),
      secret: z.string(),
      events: z.array(z.string()),
      createdAt: z.iso.datetime(),
    }),
  ),
});
export type Secrets = z.infer<typeof secretsSchema>;

/** Every line but a record's has one key, which names its kind. */
export const noticeSchema = z
  .strictObject({
    bundle: openingSchema,
    checkpoint: z.strictObject({ note: z.string(), key: z.string(), since: count, path }),
    sealed: z.strictObject({ leaf: leafSchema, index: count, path }),
    finished: z.array(z.string()),
    damaged: z.strictObject({ stream: z.string().nullable(), revision: z.int().positive().nullable() }),
    secrets: secretsSchema,
    end: z.strictObject({ records: count }),
  })
  .partial()
  .refine((notice) => Object.keys(notice).length === 1);
export type Notice = z.infer<typeof noticeSchema>;

export const noticeLine = (notice: Notice): string => `${JSON.stringify(notice)}\n`;

export function recordLine(record: StoredRecord, withContent: boolean): string {
  const { format, header, data, commitment, hash } = record;
  const content = withContent ? record.content : null;
  return (
    `{"format":${format},"header":${canonicalJson(header)},"data":${canonicalJson(data)},` +
    `"commitment":${canonicalJson(commitment)},"hash":${canonicalJson(hash)},` +
    `"salt":${canonicalJson(content?.salt)},"content":${JSON.stringify(content?.text ?? null)}}\n`
  );
}

export const isRecordLine = (line: string): boolean => line.startsWith('{"format":');

const recordStart = '{"format":1,"header":';
const dataStart = ',"data":';
// The two hashes are compared with computed ones, so testing their digits too would only cost time.
const tail = /,"commitment":(?:null|"([^"]{64})"),"hash":"([^"]{64})","salt":(?:null|"([0-9a-f]{32})"),"content":/y;

/** The fields that a verifier goes by. The hash covers the rest. */
function isHeader(value: unknown): value is Header {
  if (!isJsonObject(value)) return false;
  const { stream, revision, type, recordedAt, author } = value;
  const hasTexts = typeof stream === 'string' && typeof type === 'string' && typeof recordedAt === 'string';
  return hasTexts && Number.isSafeInteger(revision) && Number(revision) > 0 && isJsonObject(author);
}

/**
 * Cuts a line into the very bytes that were hashed, and parses each part alone, so that no other spelling of the line
 * can say one thing and hash as another. Within a JSON string a quote is escaped, so no marker is found inside one.
 */
export function parseRecordLine(line: string): ChainedRecord | undefined {
  const dataAt = line.indexOf(dataStart);
  const valueAt = dataAt + dataStart.length;
  // Most records have no data, and the search from the end would have to cross their content.
  const tailAt = line.startsWith('null', valueAt) ? valueAt + 'null'.length : line.lastIndexOf(',"commitment":');
  if (!line.startsWith(recordStart) || dataAt < 0 || tailAt < dataAt || !line.endsWith('}')) return undefined;
  tail.lastIndex = tailAt;
  const [, commitment = null, hash, salt] = tail.exec(line) ?? [];
  if (hash === undefined) return undefined;

  const headerJson = line.slice(recordStart.length, dataAt);
  const dataJson = line.slice(valueAt, tailAt);
  const header = parseJson(headerJson);
  const data = dataJson === 'null' ? null : parseJson(dataJson);
  const text = parseJson(line.slice(tail.lastIndex, -1));
  const content = salt !== undefined && typeof text === 'string' && text.isWellFormed() ? { salt, text } : null;
  if (!isHeader(header) || !(data === null || isJsonObject(data))) return undefined;
  if (content === null && (salt !== undefined || text !== null)) return undefined;
  return { header, headerJson, data, dataJson: data && dataJson, content, commitment, hash };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
