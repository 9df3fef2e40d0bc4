import { expect, it } from '@jest/globals';
import { scrape } from '../api/testing/metrics.js';
import { query } from '../postgres/testing/processes.js';
import { Api, eventually } from '../support/api.js';
import { createDatabase } from '../support/postgres.js';
import { startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';

const jobs = ['erasures', 'read-models', 'seals', 'webhooks'];

/** Each job with the names of the processes that hold its lock. */
const holdersSql = `
  SELECT job, array_agg(application_name) AS holders
  FROM unnest($1::text[]) job, pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND granted AND datname = current_database()
    AND (classid::bigint << 32 | objid::bigint) = hashtextextended('runledger.job.' || job, 0)
  GROUP BY job ORDER BY job`;

it('gives each background job one holder, and another takes over from one that is killed or frozen', async () => {
  const connectionString = await createDatabase();
  const start = (name: string) =>
    startServer({
      databaseUrl: connectionString,
      policy: { controller: { silenceMs: 1500 } },
      env: { PGAPPNAME: name, RUNLEDGER_SEAL_INTERVAL_MS: '200' },
    });
  const expectHolder = (name: string) =>
    eventually(async () =>
      expect(await query({ connectionString }, holdersSql, [jobs])).toEqual(
        jobs.map((job) => ({ job, holders: [name] })),
      ),
    );

  /** Only a timer finds a silent controller, only the follower counts it as stuck, and only the sealer seals that. */
  async function expectJobsDone(api: Api, run, stuckTasks: number) {
    await eventually(async () =>
      expect(await scrape(api)).toMatchObject({
        'runledger_stuck_tasks{reason="controller_silent"}': stuckTasks,
        runledger_unsealed_age_seconds: 0,
        runledger_sealing_halted: 0,
      }),
    );
    const tail = await api.tail({ query: { task: run.task, type: 'task.stuck' } });
    await eventually(() => expect(tail.records).toHaveLength(1));
    tail.close();
  }

  const first = await start('first');
  await expectHolder('first');
  const second = await start('second');
  const beforeKill = await startRun(new Api(first));
  await expectHolder('first');
  await first.kill();
  await expectHolder('second');
  await expectJobsDone(new Api(second), beforeKill, 1);

  const third = await start('third');
  const beforeFreeze = await startRun(new Api(second));
  process.kill(second.pid, 'SIGSTOP');
  try {
    await expectHolder('third');
    await expectJobsDone(new Api(third), beforeFreeze, 2);
  } finally {
    process.kill(second.pid, 'SIGCONT');
  }

  const woken = new Api(second);
  await expectJobsDone(woken, await eventually(() => startRun(woken)), 3);
  await expectHolder('third');
  expect(await woken.ok('verifyLog', { body: {} })).toMatchObject({ ok: true });
}, 180_000);
