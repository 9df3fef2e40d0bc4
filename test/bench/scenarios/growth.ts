import { Ledger } from '@runledger/ledger';
import { PostgresLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { emmettRebuildRate } from '../contenders/emmett.js';
import { fill, type FillOptions } from '../fill.js';
import { medianMs, type Row, type Setting } from '../scenario.js';
import { serve, type Server } from '../server.js';

const policy = 'doc/examples/policies/before-fixes.yaml';
const coldTasks = 15;

/** Grows one log to 100,000, a million and ten million records, and at each size reads and rebuilds it as users do. */
export async function run({ databaseUrl, createDatabase, scale }: Setting): Promise<Row[]> {
  const rows: Row[] = [];
  let records = 0;
  for (const size of [1e5, 1e6, 1e7].filter((size) => size <= Math.max(1e5, 1e7 * scale))) {
    console.error(`Filling the log to ${size} records`);
    records += await grow(databaseUrl, { records: size - records, prefix: `upto${size}` });
    const measured = await withServer(databaseUrl, async (server) => [
      ...(await wholeLog(server, records)),
      ...(await reads(server)),
    ]);
    if (size === 1e6) {
      const theirs = await emmettRebuildRate(await createDatabase(), 300);
      const ours = measured.find(({ name }) => name === 'rebuild rate').value;
      measured.push({ name: 'rebuild rate of Emmett', value: theirs, unit: 'records/s' });
      measured.push({ name: 'rebuild, Runledger to Emmett', value: ours / theirs, unit: 'times' });
    }
    rows.push(...measured.map((row) => ({ ...row, name: `${size.toLocaleString('en')}: ${row.name}` })));
  }
  return [...rows, ...(await coldViews(await createDatabase(), scale))];
}

async function grow(connectionString: string, options: FillOptions): Promise<number> {
  const pool = createPool({ connectionString }, () => {});
  const log = await PostgresLog.open(pool);
  const ledger = await Ledger.open(log);
  const { records } = await fill(ledger, options);
  await ledger.close();
  await log.close();
  await pool.end();
  return records;
}

/** A new process, once its background work has caught up with what was written behind its back. */
async function withServer(databaseUrl: string, work: (server: Server) => Promise<Row[]>): Promise<Row[]> {
  const server = await serve(databaseUrl);
  try {
    await server.cli('rebuild');
    await server.cli('seal');
    return await work(server);
  } finally {
    await server.stop();
  }
}

async function wholeLog(server: Server, records: number): Promise<Row[]> {
  const seconds = async (...args: string[]) => (await medianMs(3, () => server.cli(...args))) / 1000;
  const rebuild = await seconds('rebuild');
  return [
    { name: 'runledger rebuild', value: rebuild, unit: 's' },
    { name: 'rebuild rate', value: records / rebuild, unit: 'records/s' },
    { name: 'runledger rules diff', value: await seconds('rules', 'diff', policy), unit: 's' },
    { name: 'runledger replay --all', value: await seconds('replay', '--all'), unit: 's' },
    { name: 'peak memory of the server', value: server.peakMemoryMb(), unit: 'MB' },
  ];
}

async function reads({ ledger, cli }: Server): Promise<Row[]> {
  const { items } = await ledger.listTasks({ status: 'done', limit: 1 });
  const [{ id, lastRun }] = items;
  const { nextCursor: cursor } = await ledger.listTasks({ limit: 200 });
  const overHttp = {
    'list tasks': () => ledger.listTasks(),
    'list a later page': () => ledger.listTasks({ cursor }),
    'list with two filters': () => ledger.listTasks({ status: 'done', assignee: 'reviewer' }),
    'search for a common text': () => ledger.listTasks({ search: 'login page' }),
    'search for a rare text': () => ledger.listTasks({ search: 'upto100000-117' }),
    'count stuck tasks': () => ledger.stuckCauses(),
    'list work': () => ledger.listWork({ limit: 5 }),
    'usage by task': () => ledger.usage({ by: 'task' }),
    'usage by model': () => ledger.usage({ by: 'model' }),
    'read a task': () => ledger.getTask(id),
    'explain a task': () => ledger.history.explainTask(id),
    "a page of a run's events": () => ledger.listRunEvents(lastRun.id, { limit: 200 }),
    "a run's transcript": () => ledger.getTranscript(lastRun.id),
  };
  const commands = [['tasks'], ['tasks', '--stuck'], ['task', 'show', id], ['explain', id], ['usage', '--by', 'model']];
  const rows: Row[] = [];
  for (const [name, read] of Object.entries(overHttp))
    rows.push({ name, value: await medianMs(101, read), unit: 'ms' });
  for (const args of commands) {
    const name = `runledger ${args.join(' ').replace(id, 'TASK')}`;
    rows.push({ name, value: await medianMs(7, () => cli(...args)), unit: 'ms' });
  }
  return rows;
}

/** Each task is read once, by a process that has never seen it. */
async function coldViews(databaseUrl: string, scale: number): Promise<Row[]> {
  const sizes = { warm: 10, short: 10, long: Math.max(1000, 100_000 * scale) };
  for (let task = 0; task < coldTasks; task++)
    for (const [name, outputPerRun] of Object.entries(sizes))
      await grow(databaseUrl, { records: 1, outputPerRun, prefix: `${name}${task}` });
  await withServer(databaseUrl, async () => []);

  const server = await serve(databaseUrl);
  const read = (name: string) => (task: number) => server.ledger.getTask(`${name}${task}-0`);
  await medianMs(20 * coldTasks, (turn) => read('warm')(turn % coldTasks));
  const [short, long] = [await medianMs(coldTasks, read('short')), await medianMs(coldTasks, read('long'))];
  await server.stop();
  return [
    { name: 'cold view, 10 output events', value: short, unit: 'ms' },
    { name: `cold view, ${sizes.long.toLocaleString('en')} output events`, value: long, unit: 'ms' },
  ];
}
