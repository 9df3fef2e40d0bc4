import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import pg from 'pg';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export default async function setUp() {
  const prefix = `runledger_test_${randomBytes(4).toString('hex')}_`;
  const outside = process.env.TEST_DATABASE_URL;
  const server = outside ? { url: outside, tearDown: () => dropDatabases(outside, prefix) } : await startCluster();
  process.env.TEST_SERVER_URL = server.url;
  process.env.TEST_DATABASE_PREFIX = prefix;
  globalThis.tearDownPostgres = server.tearDown;
}

async function startCluster() {
  const args = ['--import', pathOf('../typescript/register.js'), pathOf('cluster.ts')];
  // Detached, so that it survives Ctrl-C for long enough to clean up.
  const holder = spawn(process.execPath, args, { detached: true, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(holder, 'exit');
  const tearDown = async () => {
    holder.stdin.end();
    await exited;
  };
  for await (const url of createInterface(holder.stdout)) return { url, tearDown };
  throw new Error("The tests' PostgreSQL did not start. To use another server, set TEST_DATABASE_URL.");
}

async function dropDatabases(connectionString, prefix) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  const { rows } = await client.query('SELECT datname FROM pg_database WHERE starts_with(datname, $1)', [prefix]);
  for (const { datname } of rows) await client.query(`DROP DATABASE ${pg.escapeIdentifier(datname)} WITH (FORCE)`);
  await client.end();
}
