import type { Position } from '@runledger/log';
import type pg from 'pg';
import type { Message } from './message.js';

export interface Endpoint {
  id: string;
  tenant: string;
  url: string;
  secret: string;
  events: string[];
  position: Position;
}

export interface Delivery {
  webhook: string;
  task: string;
  revision: number;
  body: string;
  failures: number;
}

/** Without an error, the delivery was accepted. */
export type Outcome = Omit<Delivery, 'body'> & { error?: string; delayMs?: number };

// Each statement that writes locks its webhooks first, so that it never deadlocks with the removal of one.
const ENQUEUE = `
  WITH moved AS (UPDATE runledger.webhooks SET position = $2 WHERE id = ANY ($1) RETURNING id)
  INSERT INTO runledger.webhook_deliveries (webhook, task, revision, body, due_at)
  SELECT webhook, task, revision, body, CASE
    WHEN revision = min(revision) OVER (PARTITION BY webhook, task) AND NOT EXISTS (
      SELECT FROM runledger.webhook_deliveries d WHERE d.webhook = new.webhook AND d.task = new.task
    ) THEN now() END
  FROM json_to_recordset($3) new (webhook text, task text, revision bigint, body text) JOIN moved ON id = webhook`;

const DUE = `
  SELECT due.* FROM runledger.webhooks, (VALUES (false), (true)) lane (is_retry), LATERAL (
    SELECT webhook, task, revision::float8, body, failures FROM runledger.webhook_deliveries
    WHERE webhook = id AND (failures > 0) = is_retry AND due_at <= now() ORDER BY due_at LIMIT $1
  ) due`;

const SETTLE = `
  WITH outcome AS MATERIALIZED (
    SELECT o.* FROM json_to_recordset($1) o (webhook text, task text, revision bigint, error text, "delayMs" float8)
    JOIN runledger.webhooks w ON w.id = o.webhook FOR KEY SHARE OF w
  ), failed AS (
    UPDATE runledger.webhook_deliveries d
    SET failures = failures + 1, last_error = o.error, due_at = now() + o."delayMs" * interval '1 millisecond'
    FROM outcome o WHERE o.error IS NOT NULL AND (d.webhook, d.task, d.revision) = (o.webhook, o.task, o.revision)
  ), accepted AS (
    DELETE FROM runledger.webhook_deliveries d
    USING outcome o WHERE o.error IS NULL AND (d.webhook, d.task, d.revision) = (o.webhook, o.task, o.revision)
    RETURNING d.webhook, d.task, d.revision
  )
  UPDATE runledger.webhook_deliveries d SET due_at = now() FROM accepted a, LATERAL (
    SELECT revision FROM runledger.webhook_deliveries
    WHERE webhook = a.webhook AND task = a.task AND revision > a.revision ORDER BY revision LIMIT 1
  ) next WHERE (d.webhook, d.task, d.revision) = (a.webhook, a.task, next.revision)`;

/** The waiting deliveries. Only the job's holder uses it, a statement at a time, on the connection that is fenced. */
export class Queue {
  private constructor(private readonly client: pg.PoolClient) {}

  /** A queue's size swings faster than its statistics, so the planner is held to looking rows up one by one. */
  static async open(client: pg.PoolClient): Promise<Queue> {
    await client.query(
      'SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off',
    );
    return new Queue(client);
  }

  async endpoints(): Promise<Endpoint[]> {
    const sql = 'SELECT id, tenant, url, secret, events, position FROM runledger.webhooks';
    return (await this.client.query<Endpoint>(sql)).rows;
  }

  /** The deliveries and the position commit together, so no record is queued twice or passed over. */
  async add(endpoints: Endpoint[], messages: Message[], through: Position): Promise<void> {
    const behind = endpoints.filter(({ position }) => position < through);
    if (behind.length === 0) return;
    const deliveries = behind.flatMap(({ id, tenant, events, position }) =>
      messages
        .filter((message) => message.tenant === tenant && events.includes(message.type) && message.position > position)
        .map(({ task, revision, body }) => ({ webhook: id, task, revision, body })),
    );
    await this.client.query(ENQUEUE, [behind.map(({ id }) => id), through, JSON.stringify(deliveries)]);
  }

  /** For each webhook, up to `limit` first tries and as many retries. */
  async due(limit: number): Promise<Delivery[]> {
    return (await this.client.query<Delivery>(DUE, [limit])).rows;
  }

  async settle(outcomes: Outcome[]): Promise<void> {
    if (outcomes.length > 0) await this.client.query(SETTLE, [JSON.stringify(outcomes)]);
  }
}
