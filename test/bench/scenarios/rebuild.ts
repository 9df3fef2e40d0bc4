import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Ledger, Rejection } from '@runledger/ledger';
import { PostgresLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { listTasks, listWork, projections, ReadModels, stuckCauses, sumUsage } from '@runledger/projections';
import { fill } from '../fill.js';

const thisFile = fileURLToPath(import.meta.url);

/** Rebuilds every read model from a million records, and then reads the lists, without HTTP. */
export async function run({ databaseUrl, scale }: { databaseUrl: string; scale: number }) {
  const { records, tasks } = await withLedger(databaseUrl, (ledger) => fill(ledger, { records: 1_000_000 * scale }));
  // A process of its own, so that the filler's memory is not counted.
  const child = fork(thisFile, [databaseUrl]);
  const [measured] = await Promise.race([once(child, 'message'), once(child, 'exit').then(() => [undefined])]);
  if (!measured) throw new Error('The rebuilding process failed.');
  const { firstMs, rebuildMs, cpuMs, peakMb, lists } = measured;
  return [
    { name: 'records', value: records, unit: 'records' },
    { name: 'tasks', value: tasks, unit: 'tasks' },
    { name: 'first build, cold process', value: firstMs, unit: 'ms' },
    { name: 'all read models', value: rebuildMs, unit: 'ms' },
    { name: 'CPU of the api process', value: cpuMs, unit: 'ms' },
    { name: 'rate', value: (1000 * records) / rebuildMs, unit: 'records/s' },
    { name: 'peak memory', value: peakMb, unit: 'MB' },
    ...Object.entries<number>(lists).map(([name, value]) => ({ name: `then ${name}`, value, unit: 'ms' })),
  ].map((row) => ({ ...row, name: `rebuild: ${row.name}` }));
}

async function withLedger<Value>(connectionString: string, work: (ledger: Ledger, pool) => Promise<Value>) {
  const pool = createPool({ connectionString }, () => {});
  const log = await PostgresLog.open(pool);
  const ledger = await Ledger.open(log);
  try {
    return await work(ledger, pool);
  } finally {
    await ledger.close();
    await log.close();
    await pool.end();
  }
}

async function medianMs(times: number, work: () => Promise<unknown>): Promise<number> {
  const taken = [];
  while (taken.length < times) {
    const startedAt = performance.now();
    const answer = await work();
    if (answer instanceof Rejection) throw new Error(answer.detail);
    taken.push(performance.now() - startedAt);
  }
  return taken.sort((a, b) => a - b)[times >> 1];
}

async function measure(ledger: Ledger, pool) {
  const views = new ReadModels(pool, ledger, projections);
  const built = async () => {
    while ((await views.status()).items.some(({ rebuild }) => rebuild)) await sleep(50);
  };
  views.start((error) => {
    throw error;
  });
  const firstMs = await medianMs(1, built);
  const before = process.cpuUsage();
  const rebuildMs = await medianMs(3, () => views.rebuild().then(built));
  const { user, system } = process.cpuUsage(before);

  const list = (query: object) => () => listTasks(views, 'default', { limit: 50, ...query });
  const reads = {
    'list tasks': list({}),
    'list blocked tasks of an agent': list({ status: 'blocked', assignee: 'reviewer' }),
    'search, common text': list({ search: 'login page' }),
    'search, rare text': list({ search: '(17)' }),
    'count stuck tasks': () => stuckCauses(views, 'default'),
    'list work': () => listWork(views, 'default', { limit: 100 }, AbortSignal.abort()),
    'usage by task': () => sumUsage(views, 'default', { by: 'task', limit: 200 }),
    'usage by model': () => sumUsage(views, 'default', { by: 'model', limit: 200 }),
  };
  const lists = {};
  for (const [name, read] of Object.entries(reads)) lists[name] = await medianMs(21, read);
  await views.close();
  return { firstMs, rebuildMs, cpuMs: (user + system) / 3000, peakMb: process.resourceUsage().maxRSS / 1024, lists };
}

if (process.argv[1] === thisFile) process.send(await withLedger(process.argv[2], measure), () => process.disconnect());
