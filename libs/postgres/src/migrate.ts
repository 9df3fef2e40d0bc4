import type pg from 'pg';
import { errorCode } from './error-code.js';
import { transaction } from './pool.js';
import { SetupError } from './setup-error.js';
import { OLDEST_MAJOR_VERSION } from './version.js';

const INSUFFICIENT_PRIVILEGE = '42501';

// One lock for all components, since they share the schema and the table of versions.
const TAKE_LOCK = `SELECT pg_advisory_xact_lock(hashtextextended('runledger.migrations', 0))`;

const CREATE_VERSIONS = `
  CREATE TABLE runledger.migrations (
    component text NOT NULL,
    version integer NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (component, version)
  )`;

/**
 * Brings one component's tables up to date, in one transaction. `migrations[0]` is version 1, and the list only ever
 * grows. Names without a schema are created in `runledger`.
 */
export async function migrate(pool: pg.Pool, component: string, migrations: readonly string[]): Promise<void> {
  try {
    await transaction(pool, async (client) => {
      await checkServer(client);
      await client.query(
        'SET LOCAL search_path = runledger; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0',
      );
      await client.query(TAKE_LOCK);
      await createSchema(client);
      await applyMissing(client, component, migrations);
    });
  } catch (error) {
    if (errorCode(error) !== INSUFFICIENT_PRIVILEGE) throw error;
    throw new SetupError(
      `The database role may not set up Runledger's tables (${String(error)}). ` +
        'Grant it CREATE on the database, or make it the owner of a schema named runledger.',
      { cause: error },
    );
  }
}

async function checkServer(client: pg.PoolClient): Promise<void> {
  const { rows } = await client.query<{ major: number; encoding: string }>(
    `SELECT current_setting('server_version_num')::integer / 10000 AS major,
            current_setting('server_encoding') AS encoding`,
  );
  for (const { major, encoding } of rows) {
    if (major < OLDEST_MAJOR_VERSION) {
      throw new SetupError(
        `The server runs PostgreSQL ${major}. Point DATABASE_URL at version ${OLDEST_MAJOR_VERSION} or later.`,
      );
    }
    if (encoding !== 'UTF8') {
      throw new SetupError(
        `The database's encoding is ${encoding}, and Runledger needs UTF8. ` +
          'Create one with: createdb --encoding=UTF8 --template=template0 runledger',
      );
    }
  }
}

// IF NOT EXISTS would demand the right to create even when there is nothing to create.
async function createSchema(client: pg.PoolClient): Promise<void> {
  const { rows } = await client.query<{ schema: boolean; versions: boolean }>(
    `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'runledger') AS schema,
            EXISTS (SELECT FROM pg_tables WHERE schemaname = 'runledger' AND tablename = 'migrations') AS versions`,
  );
  if (!rows[0]?.schema) await client.query('CREATE SCHEMA runledger');
  if (!rows[0]?.versions) await client.query(CREATE_VERSIONS);
}

async function applyMissing(client: pg.PoolClient, component: string, migrations: readonly string[]): Promise<void> {
  const { rows } = await client.query<{ version: number | null }>(
    'SELECT max(version) AS version FROM runledger.migrations WHERE component = $1',
    [component],
  );
  const applied = rows[0]?.version ?? 0;
  if (applied > migrations.length) {
    throw new SetupError(
      `The database holds version ${applied} of "${component}", and this program knows only version ` +
        `${migrations.length}. Upgrade Runledger.`,
    );
  }
  for (const [index, migration] of migrations.entries()) {
    if (index < applied) continue;
    await client.query(migration);
    await client.query('INSERT INTO runledger.migrations (component, version) VALUES ($1, $2)', [component, index + 1]);
  }
}
