import { migrate } from '@runledger/postgres';
import type pg from 'pg';
import { sha256Hex } from '../chain.js';
import { bigintArray, byteaArray, textArray } from '../postgres/binary-array.js';
import { GroupQueue } from '../postgres/group-queue.js';
import { query, statement } from '../postgres/query.js';
import type { Part } from './events.js';

const mebibyte = 1024 * 1024;
const bounds = { group: { count: 1024, bytes: 8 * mebibyte }, queue: { count: 100_000, bytes: 256 * mebibyte } };

const migrations = [
  `CREATE TABLE runledger.parts (
    stream uuid NOT NULL,
    revision bigint NOT NULL,
    -- The revision that the append expected. Once the stream is past it, the append's outcome is settled.
    expected_revision bigint NOT NULL,
    key bytea NOT NULL,
    salt bytea,
    text text,
    PRIMARY KEY (stream, revision, key)
  )`,
];

// A resend leaves the text as it is, so that it cannot bring back what was erased.
const insert = statement(
  'parts.insert',
  `INSERT INTO runledger.parts AS kept (stream, revision, expected_revision, key, salt, text)
   SELECT unnest($1::text[])::uuid, unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bytea[]),
     unnest($5::bytea[]), unnest($6::text[])
   ON CONFLICT (stream, revision, key)
   DO UPDATE SET expected_revision = greatest(kept.expected_revision, excluded.expected_revision)`,
);

// These have no name, so that no plan outlives the size of table that it was made for.
const unprepared = (text: string): { name: string; text: string } => ({ name: '', text });

const select = unprepared(`
  SELECT encode(salt, 'hex') AS salt, text FROM (
    SELECT n, salt, text, sum(coalesce(octet_length(text), 0)) OVER (ORDER BY n ROWS UNBOUNDED PRECEDING) AS bytes
    FROM unnest($1::text[], $2::bigint[], $3::bytea[]) WITH ORDINALITY asked (stream, revision, key, n)
    LEFT JOIN LATERAL (
      SELECT salt, text FROM runledger.parts p
      WHERE p.stream = asked.stream::uuid AND p.revision = asked.revision AND p.key = asked.key LIMIT 1
    ) found ON true
  ) page WHERE n = 1 OR bytes <= $4 ORDER BY n`);

const erase = unprepared(`
  UPDATE runledger.parts SET salt = NULL, text = NULL WHERE stream = $1 AND revision = ANY ($2) AND salt IS NOT NULL`);

const discard = unprepared(`
  DELETE FROM runledger.parts
  WHERE stream = $1 AND revision > $2 AND revision <= $3 AND expected_revision < $4 AND key <> ALL ($5::bytea[])`);

interface Staged {
  stream: string;
  expectedRevision: number;
  parts: Part[];
}

export interface PartAddress {
  stream: string;
  revision: number;
  key: string | null;
}

/** The parts of records that PostgreSQL keeps. They are committed before their events, so no event lacks its part. */
export class Parts {
  private readonly commits = new GroupQueue((group: Staged[]) => this.insert(group), bounds);

  static async open(pool: pg.Pool): Promise<Parts> {
    await migrate(pool, 'parts', migrations);
    return new Parts(pool);
  }

  private constructor(private readonly pool: pg.Pool) {}

  async commit(staged: Staged): Promise<void> {
    const { parts, stream } = staged;
    const bytes = parts.reduce((sum, { text }) => sum + text.length, 0);
    if (parts.length > 0) await this.commits.submit(staged, { count: parts.length, bytes }, stream);
  }

  /** A row for each address, in order, and fewer past `maxBytes`. The text is null where there is none. */
  async read(addresses: PartAddress[], maxBytes = Infinity): Promise<{ salt: string | null; text: string | null }[]> {
    if (addresses.every(({ key }) => key === null)) return addresses.map(() => ({ salt: null, text: null }));
    return query(this.pool, select, [
      textArray(streamKeys(addresses)),
      bigintArray(addresses.map(({ revision }) => revision)),
      byteaArray(addresses.map(({ key }) => key)),
      Math.min(maxBytes, Number.MAX_SAFE_INTEGER),
    ]);
  }

  async erase(stream: string, revisions: number[]): Promise<void> {
    await query(this.pool, erase, [streamKey(stream), revisions]);
  }

  /** Within the range, removes all but `keys` that was committed for appends which expected less than `reached`. */
  async keepOnly(
    stream: string,
    range: { after: number; through: number; reached: number },
    keys: string[],
  ): Promise<void> {
    await query(this.pool, discard, [streamKey(stream), range.after, range.through, range.reached, byteaArray(keys)]);
  }

  private async insert(group: Staged[]): Promise<void> {
    const rows = group.flatMap(({ parts, ...append }) => parts.map((part) => ({ ...append, ...part })));
    await query(this.pool, insert, [
      textArray(streamKeys(rows)),
      bigintArray(rows.map(({ revision }) => revision)),
      bigintArray(rows.map(({ expectedRevision }) => expectedRevision)),
      byteaArray(rows.map(({ key }) => key)),
      byteaArray(rows.map(({ salt }) => salt)),
      textArray(rows.map(({ text }) => text)),
    ]);
  }
}

function streamKey(stream: string): string {
  return sha256Hex(stream).slice(0, 32);
}

function streamKeys(rows: { stream: string }[]): string[] {
  return rows.map(({ stream }) => streamKey(stream));
}
