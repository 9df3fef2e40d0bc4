import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startEmbedded } from '@runledger/postgres';
import pg from 'pg';
import { table } from '../../apps/cli/src/terminal/text.js';
import type { Row } from './scenario.js';

const known = readdirSync(new URL('scenarios', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    'slow-disk': { type: 'boolean' },
    paperclip: { type: 'boolean' },
    json: { type: 'boolean' },
  },
});
const chosen = positionals.length > 0 ? positionals : ['ingest'];
const scale = Number(flags.scale);
if (!chosen.every((name) => known.includes(name)) || !(scale > 0)) {
  console.error(`Usage: npm run bench -- [${known.join(' | ')}]... [--scale N] [--slow-disk] [--paperclip] [--json]`);
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
const embedded = process.env.DATABASE_URL ? undefined : await startEmbedded(folder);
const { user, host, port, database } = embedded?.config ?? {};
const serverUrl = process.env.DATABASE_URL ?? `postgresql://${user}@${encodeURIComponent(host)}:${port}/${database}`;
const admin = new pg.Client({ connectionString: serverUrl });
await admin.connect();
const databases: string[] = [];

async function createDatabase() {
  const name = `runledger_bench_${randomBytes(6).toString('hex')}`;
  await admin.query(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'`);
  databases.push(name);
  // Every flush of the write-ahead log then holds its lock for 2 ms longer.
  for (const setting of flags['slow-disk'] ? ['commit_delay = 2000', 'commit_siblings = 0'] : [])
    await admin.query(`ALTER DATABASE ${name} SET ${setting}`);
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

const dropDatabases = async () => {
  for (const name of databases.splice(0)) await admin.query(`DROP DATABASE ${name} WITH (FORCE)`);
};

const figure = (value: number) =>
  value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

try {
  const { rows } = await admin.query(
    "SELECT current_setting('server_version') AS version, current_setting('fsync') AS fsync",
  );
  const [{ version, fsync }] = rows;
  console.error(
    `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, PostgreSQL ${version}, fsync ${fsync}`,
  );
  for (const name of chosen) {
    const { run } = await import(`./scenarios/${name}.js`);
    const results: Row[] = await run({
      databaseUrl: await createDatabase(),
      createDatabase,
      scale,
      paperclip: flags.paperclip,
    });
    await dropDatabases();
    const cells = results.map(({ name, value, unit }) => [name, figure(value), unit]);
    console.log(flags.json ? JSON.stringify({ scenario: name, results }) : ['', ...table(cells, [1])].join('\n'));
  }
} finally {
  await dropDatabases();
  await admin.end();
  await embedded?.stop();
  rmSync(folder, { recursive: true });
}
