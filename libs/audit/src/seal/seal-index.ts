import { startPosition, type Position } from '@runledger/log';
import { migrate } from '@runledger/postgres';
import type pg from 'pg';
import type { Leaf } from './records.js';
import type { StoredSeal } from './sealed-tree.js';

const migrations = [
  `CREATE TABLE runledger.sealed_heads (
    stream_key bytea PRIMARY KEY,
    revision bigint NOT NULL,
    hash bytea NOT NULL,
    leaf bigint NOT NULL
  ) WITH (fillfactor = 80);
  CREATE TABLE runledger.refused_streams (stream_key bytea PRIMARY KEY, stream text NOT NULL);
  CREATE TABLE runledger.sealing (
    indexed bigint NOT NULL DEFAULT 0,
    indexed_hash text,
    position text NOT NULL DEFAULT '${startPosition}',
    seals bigint NOT NULL DEFAULT 0,
    halted text
  );
  INSERT INTO runledger.sealing DEFAULT VALUES`,
];

// A stream's name can be longer than an index allows.
const streamKey = `sha256(convert_to(stream, 'UTF8'))`;

/** A point at which the log is wholly sealed: the first `seals` seals cover the records through `position`, and no others. */
export interface Cut {
  position: Position;
  seals: number;
}

export interface Progress extends Cut {
  /** The newest seal whose leaves are in the index. */
  indexed: number;
  indexedHash: string | null;
  /** Why sealing has stopped, if it has. */
  halted: string | null;
}

export interface SealedHead {
  revision: number;
  hash: string;
  leaf: number;
}

/** Each stream's last sealed head, and how far sealing has come. All of it can be made again from the seals. */
export class SealIndex {
  constructor(private readonly db: pg.Pool | pg.PoolClient) {}

  static migrate(pool: pg.Pool): Promise<void> {
    return migrate(pool, 'seals', migrations);
  }

  async progress(): Promise<Progress> {
    const { rows } = await this.db.query<Progress>(
      `SELECT indexed::float8, indexed_hash AS "indexedHash", position, seals::float8, halted FROM runledger.sealing`,
    );
    if (!rows[0])
      throw new Error('runledger.sealing has lost its row. Run: INSERT INTO runledger.sealing DEFAULT VALUES');
    return rows[0];
  }

  async heads(streams: readonly string[]): Promise<Map<string, SealedHead>> {
    const { rows } = await this.db.query<SealedHead & { stream: string }>(
      `SELECT stream, revision::float8, encode(hash, 'hex') AS hash, leaf::float8
       FROM unnest($1::text[]) stream, LATERAL (
         SELECT * FROM runledger.sealed_heads WHERE stream_key = ${streamKey} LIMIT 1
       ) head`,
      [streams],
    );
    return new Map(rows.map((row) => [row.stream, row]));
  }

  async add({ leaves, firstLeaf, revision, hash }: StoredSeal): Promise<void> {
    const column = (index: 0 | 1 | 2): Leaf[number][] => leaves.map((leaf) => leaf[index]);
    await this.db.query(
      `WITH noted AS (UPDATE runledger.sealing SET indexed = $5, indexed_hash = $6)
       INSERT INTO runledger.sealed_heads
       SELECT ${streamKey}, revision, decode(hash, 'hex'), $4::bigint + place - 1
       FROM unnest($1::text[], $2::bigint[], $3::text[]) WITH ORDINALITY leaf (stream, revision, hash, place)
       ON CONFLICT (stream_key) DO UPDATE SET revision = excluded.revision, hash = excluded.hash, leaf = excluded.leaf`,
      [column(0), column(1), column(2), firstLeaf, revision, hash],
    );
  }

  async reach({ position, seals }: Cut): Promise<void> {
    await this.db.query('UPDATE runledger.sealing SET position = $1, seals = $2', [position, seals]);
  }

  async halt(cause: string | null): Promise<void> {
    await this.db.query('UPDATE runledger.sealing SET halted = $1 WHERE halted IS DISTINCT FROM $1', [cause]);
  }

  /** True the first time that a stream is refused. */
  async refuse(stream: string): Promise<boolean> {
    const { rowCount } = await this.db.query(
      `INSERT INTO runledger.refused_streams SELECT ${streamKey}, stream FROM (SELECT $1::text AS stream) given
       ON CONFLICT DO NOTHING`,
      [stream],
    );
    return rowCount === 1;
  }

  async refusals(): Promise<number> {
    const { rows } = await this.db.query<{ count: number }>('SELECT count(*)::float8 FROM runledger.refused_streams');
    return rows[0]?.count ?? 0;
  }

  async clear(): Promise<void> {
    await this.db.query(`
      TRUNCATE runledger.sealed_heads, runledger.refused_streams;
      UPDATE runledger.sealing SET indexed = DEFAULT, indexed_hash = NULL, position = DEFAULT, seals = DEFAULT`);
  }
}
