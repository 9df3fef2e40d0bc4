// Stands where the api does: it owns an embedded cluster and reports in lines of JSON.
import { setTimeout as sleep } from 'node:timers/promises';
import { createPool, SetupError, startEmbedded } from '@runledger/postgres';

const [dataDir, uid] = process.argv.slice(2);
const report = (message) => console.log(JSON.stringify(message));

if (uid) {
  process.setgroups([]);
  process.setgid(Number(uid));
  process.setuid(Number(uid));
}

try {
  const postgres = await startEmbedded(dataDir);
  const pool = createPool(postgres.config, () => {});
  process.on('SIGTERM', () => postgres.stop());
  process.on('SIGINT', async () => {
    const { rows } = await pool.query('SELECT pg_postmaster_start_time()::text AS since');
    await sleep(500);
    report({
      drained: (await pool.query('SELECT pg_postmaster_start_time()::text = $1 AS same', [rows[0].since])).rows,
    });
    await pool.end();
    await postgres.stop();
  });
  postgres.exited.then(() => report({ exited: true }));
  report({ config: postgres.config });
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  report({ refused: error.message });
}
