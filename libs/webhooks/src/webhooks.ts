import { randomBytes } from 'node:crypto';
import { FollowedStream, Rejection, type Answer, type Ledger } from '@runledger/ledger';
import { migrate } from '@runledger/postgres';
import { maskedJson, type Author, type BodyOf, type ResponseOf } from '@runledger/protocol';
import type pg from 'pg';
import { migrations } from './tables.js';

type Webhook = ResponseOf<'listWebhooks'>['items'][number];
type Row = Omit<Webhook, 'createdAt'> & { createdAt: Date };
type Settings = Record<'id' | 'tenant' | 'url' | 'secret' | 'createdAt', string> & { events: string[] };

const INSERT = `
  INSERT INTO runledger.webhooks (id, tenant, url, secret, events, created_at, position)
  VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`;

const SETTINGS = 'SELECT id, tenant, url, secret, events, created_at AS "createdAt" FROM runledger.webhooks';

const LIST = `
  SELECT id, tenant, url, events, created_at AS "createdAt",
    (SELECT count(*)::integer FROM runledger.webhook_deliveries WHERE webhook = id) AS pending,
    (SELECT last_error FROM runledger.webhook_deliveries WHERE webhook = id AND failures > 0 AND due_at IS NOT NULL
     ORDER BY due_at DESC LIMIT 1) AS "lastError"
  FROM runledger.webhooks ORDER BY created_at, id`;

/** The endpoints that admins have added. The log says who added or removed each, and for which host. */
export class Webhooks {
  private readonly changes: FollowedStream;

  private constructor(
    private readonly ledger: Ledger,
    private readonly pool: pg.Pool,
  ) {
    this.changes = new FollowedStream(ledger, 'webhooks', null, () => undefined);
  }

  static async open(ledger: Ledger, pool: pg.Pool): Promise<Webhooks> {
    await migrate(pool, 'webhooks', migrations);
    return new Webhooks(ledger, pool);
  }

  async add(author: Author, request: Required<BodyOf<'createWebhook'>>): Promise<ResponseOf<'createWebhook'>> {
    const url = new URL(request.url);
    const data = { id: randomBytes(8).toString('hex'), tenant: request.tenant, events: [...new Set(request.events)] };
    const secret = `whsec_${randomBytes(32).toString('base64')}`;
    // The record comes first, so that nothing is ever sent to a place that the log does not know of.
    await this.changes.update(() => ({ type: 'webhook.added', author, data, content: { origin: url.origin } }));
    const createdAt = this.ledger.clock();
    await this.begin({ ...data, url: url.href, secret, createdAt });
    return { ...data, url: shown(url.href), createdAt, pending: 0, lastError: null, secret };
  }

  async list(): Promise<Webhook[]> {
    const { rows } = await this.pool.query<Row>(LIST);
    return rows.map((row) => ({ ...row, url: shown(row.url), createdAt: row.createdAt.toISOString() }));
  }

  /** With their whole URLs and their secrets, for a backup or an erasure. */
  async settings(): Promise<Settings[]> {
    const { rows } = await this.pool.query<Omit<Settings, 'createdAt'> & { createdAt: Date }>(SETTINGS);
    return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
  }

  /** Delivers to it from now on. The log must know of it already. */
  async begin({ id, tenant, url, secret, events, createdAt }: Settings): Promise<void> {
    const position = await this.ledger.log.lastPosition();
    await this.pool.query(INSERT, [id, tenant, url, secret, events, createdAt, position]);
  }

  async remove(author: Author, id: string): Promise<Answer<{ id: string }>> {
    const { rowCount } = await this.pool.query('DELETE FROM runledger.webhooks WHERE id = $1', [id]);
    if (rowCount === 0)
      return new Rejection(404, 'webhook_not_found', 'There is no webhook with this id. List the webhooks to find it.');
    await this.changes.update(() => ({ type: 'webhook.removed', author, data: { id } }));
    return { id };
  }
}

/** Without the parts that commonly hold a credential. */
function shown(url: string): string {
  const { origin, pathname } = new URL(url);
  return String(maskedJson(`${origin}${pathname}`).value);
}
