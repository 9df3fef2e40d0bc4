export const migrations = [
  `
  -- A URL can be as secret as a signing key, so both are kept here and never in the log.
  CREATE TABLE runledger.webhooks (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    url text NOT NULL,
    secret text NOT NULL,
    events text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The log has been turned into deliveries through here.
    position text NOT NULL
  );

  -- What has not been accepted yet. Only the oldest delivery of a task has a due time, which keeps a task's in order.
  CREATE TABLE runledger.webhook_deliveries (
    webhook text NOT NULL REFERENCES runledger.webhooks ON DELETE CASCADE,
    task text NOT NULL,
    revision bigint NOT NULL,
    body text NOT NULL,
    due_at timestamptz,
    failures integer NOT NULL DEFAULT 0,
    last_error text,
    PRIMARY KEY (webhook, task, revision)
  );
  CREATE INDEX webhook_deliveries_due ON runledger.webhook_deliveries (webhook, (failures > 0), due_at)
    WHERE due_at IS NOT NULL;`,
];
