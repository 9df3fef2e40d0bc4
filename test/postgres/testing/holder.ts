// Contends for a job, and while it holds it writes its name, and then waits in the manner given.
import { createPool, holdJob, rest } from '@runledger/postgres';

const [connectionString, name, manner] = process.argv.slice(2);
const report = (message) => console.log(JSON.stringify(message));
const pool = createPool({ connectionString }, () => {});
const stop = new AbortController();
process.on('SIGTERM', () => stop.abort());

await holdJob(pool, 'job', { signal: stop.signal, onError: () => {}, silenceMs: 1500 }, async ({ client, signal }) => {
  if (manner === 'in a transaction') await client.query('BEGIN');
  await client.query('INSERT INTO writes VALUES ($1)', [name]);
  if (manner === 'while it is sent an answer')
    client.query(`SELECT pg_sleep(0.2), repeat('x', 1000000) FROM generate_series(1, 1000)`).catch(() => {});
  report('holding');
  await rest(600_000, signal);
  const late = client.query(`INSERT INTO writes VALUES ('late'); COMMIT`);
  report(await late.then(() => 'written').catch(() => 'refused'));
});
await pool.end();
