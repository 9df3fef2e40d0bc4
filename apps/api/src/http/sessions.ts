import { randomBytes } from 'node:crypto';
import { sha256Hex } from '@runledger/log';
import { migrate } from '@runledger/postgres';
import type { ResponseOf } from '@runledger/protocol';
import type { Pool } from 'pg';

export const consolePath = '/console/';

const kinds = {
  link: { prefix: 'rll_', lifetime: '15 minutes' },
  session: { prefix: 'rls_', lifetime: '12 hours' },
};
type Kind = keyof typeof kinds;

const migrations = [
  `CREATE TABLE runledger.sessions (secret_hash text PRIMARY KEY, token_id text NOT NULL, expires_at timestamptz NOT NULL);
   CREATE INDEX ON runledger.sessions (expires_at)`,
];

export const isA = (kind: Kind, secret: string): boolean => secret.startsWith(kinds[kind].prefix);

/** Short-lived secrets that stand for a token. They are in PostgreSQL, so every process knows them and the log does not. */
export class Sessions {
  private constructor(private readonly pool: Pool) {}

  static async open(pool: Pool): Promise<Sessions> {
    await migrate(pool, 'sessions', migrations);
    return new Sessions(pool);
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  async link(tokenId: string): Promise<ResponseOf<'createSignInLink'>> {
    const { token, expiresAt } = await this.issue('link', tokenId);
    return { path: `${consolePath}#${token}`, expiresAt };
  }

  async issue(kind: Kind, tokenId: string): Promise<ResponseOf<'createSession'>> {
    const { prefix, lifetime } = kinds[kind];
    const token = prefix + randomBytes(32).toString('base64url');
    const { rows } = await this.pool.query<{ expires_at: Date }>(
      `WITH swept AS (DELETE FROM runledger.sessions WHERE expires_at <= now())
       INSERT INTO runledger.sessions VALUES ($1, $2, now() + $3::interval) RETURNING expires_at`,
      [sha256Hex(token), tokenId, lifetime],
    );
    const [row] = rows;
    if (!row) throw new Error('A session was not stored.');
    return { token, expiresAt: row.expires_at.toISOString() };
  }

  /** The id of the token that a secret stands for, while it lasts. */
  async find(secret: string): Promise<string | undefined> {
    const { rows } = await this.pool.query<{ token_id: string }>(
      'SELECT token_id FROM runledger.sessions WHERE secret_hash = $1 AND expires_at > now()',
      [sha256Hex(secret)],
    );
    return rows[0]?.token_id;
  }

  /** Of several calls with one secret, exactly one is true. */
  async end(secret: string): Promise<boolean> {
    const { rowCount } = await this.pool.query('DELETE FROM runledger.sessions WHERE secret_hash = $1', [
      sha256Hex(secret),
    ]);
    return rowCount === 1;
  }
}
