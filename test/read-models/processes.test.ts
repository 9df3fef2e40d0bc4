import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createTask as createInLog, Ledger } from '@runledger/ledger';
import { openLog, type Log } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { completePolicy } from '@runledger/protocol';
import type pg from 'pg';
import { user } from '../cli/testing/cli.js';
import { Api, eventually, range } from '../support/api.js';
import { createTask, startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';
import { allRows, appendRaw, person } from './testing/views.js';

let [first, second]: TestServer[] = [];
let api: Api;
let pool: pg.Pool;
let log: Log;
let ledger: Ledger;

const sibling = () => startServer({ databaseUrl: first.databaseUrl, dataDir: first.dataDir });
const cli = () => user({ RUNLEDGER_URL: api.url, RUNLEDGER_TOKEN: api.token });
const value = async (text: string) => Object.values((await pool.query(text)).rows[0] ?? {})[0];
const rebuilt = () =>
  eventually(async () => expect((await api.ok('listReadModels')).items.filter(({ rebuild }) => rebuild)).toEqual([]));

beforeAll(async () => {
  first = await startServer();
  // It has answered, so it is the one that follows the log.
  await new Api(first).ok('listTasks');
  second = await sibling();
  api = new Api(second);
  pool = createPool({ connectionString: first.databaseUrl }, () => {});
  log = await openLog(pool, first.eventStore);
  ledger = await Ledger.open(log);
});

afterAll(async () => {
  await ledger.close();
  await log.close();
  await pool.end();
});

/** Makes the follower wait once a build has passed some tasks, until the result is called. */
async function holdBuildAt(tasks: number) {
  const client = await pool.connect();
  await client.query(`
    SELECT pg_advisory_lock(1);
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
    CREATE TRIGGER hold BEFORE UPDATE ON runledger.view_state FOR EACH ROW
      WHEN ((NEW.state #>> '{next,tasks}')::integer > ${tasks}) EXECUTE FUNCTION hold()`);
  return () => client.release(true);
}

it('gives no failed or mixed read while a rule change is built under load, killed halfway and resumed', async () => {
  const failed = async () => {
    const run = await startRun(api);
    await run.fail();
    return run.task;
  };
  await failed();
  await Promise.all(
    range(2000).map((n) => createInLog(ledger, person, { id: `idle-${n}`, title: 'Idle', assignee: 'idler' })),
  );
  await failed();
  await eventually(async () => expect((await api.ok('listReadModels')).items[0].lagMs).toBe(0));
  const before = ledger.rules.current.id;
  const release = await holdBuildAt(900);

  const seen: string[] = [];
  let isLoaded = true;
  async function read() {
    const { items } = await api.ok('listTasks', { query: { reason: 'crashed', limit: 1000 } });
    const kinds = [...new Set(items.map(({ rules, status }) => `${rules} ${status}`))].join(' and ');
    if (seen.at(-1) !== kinds) seen.push(kinds);
    return items;
  }
  const written = [];
  const repeat = async (work) => {
    while (isLoaded) await work();
  };
  await read();
  const load = Promise.all([repeat(read), repeat(async () => written.push(await failed()))]);

  await ledger.rules.activate(person.author, completePolicy({ task: { failedRunStatus: 'in_review' } }));
  await eventually(async () => expect(await value(`SELECT 1 FROM pg_locks WHERE objid = 1 AND NOT granted`)).toBe(1));
  const halfBuilt = await value(`SELECT 'runledger.view_tasks_v1_next'::regclass::oid`);
  const { rules, rebuild } = (await api.ok('listReadModels')).items[0];
  await first.kill();
  release();
  first = await sibling();
  await rebuilt();
  isLoaded = false;
  await load;

  expect([rules, rebuild.tasksDone > 0 && rebuild.tasksDone < rebuild.tasks]).toEqual([before, true]);
  expect(await value(`SELECT 'runledger.view_tasks_v1'::regclass::oid`)).toBe(halfBuilt);
  expect(await read()).toHaveLength(written.length + 2);
  expect(seen).toEqual([`${before} blocked`, `${ledger.rules.current.id} in_review`]);

  const [live, position] = [await allRows(pool), await log.lastPosition()];
  expect(live.view_tasks_v1).toHaveLength(written.length + 2002);
  expect(await cli().text('rebuild')).toMatch(
    new RegExp(`^tasks +${ledger.rules.current.id.slice(0, 12)} +0 ms +0 +-$`, 'm'),
  );
  expect(await value(`SELECT 'runledger.view_tasks_v1'::regclass::oid`)).not.toBe(halfBuilt);
  expect(await allRows(pool)).toEqual(live);
  const { records } = await log.readAllData({ after: position, limit: 100 });
  expect(records.filter(({ header }) => header.stream !== 'seals')).toEqual([]);
}, 120_000);

it('parks a task whose record cannot be folded, and says so in the CLI', async () => {
  const broken = await createTask(api, { id: 'broken' });
  await createTask(api, { id: 'waits', blockedBy: [broken] });
  await appendRaw(log, broken, 'task.edited', { blockedBy: null });
  const me = cli();
  const listed = await me.text('tasks', '--limit', '2');
  expect([/^waits /m.test(listed), /^broken /m.test(listed)]).toEqual([true, false]);
  expect(listed).toMatch(/Task broken is parked, .* Revision 2: TypeError.*\n {2}runledger rebuild --task broken\n/);
  expect(await me.text('tasks', '--stuck', '--limit', '1')).toContain('Task broken is parked');
  expect(await me.text('usage')).toContain('Task broken is parked');
  expect((await me.json('usage')).parked).toContainEqual(expect.objectContaining({ taskId: 'broken' }));
  expect(await me.run(['usage', '--csv'])).toMatchObject({
    stdout: expect.not.stringContaining('parked'),
    stderr: expect.stringContaining('Task broken is parked'),
  });
  expect(await me.text('rules', 'diff', 'current')).toMatch(/\nLeft out.*\n {2}broken: TypeError.*\n {2}waits: .*\n$/);
  expect(await me.run(['rebuild', '--task', 'broken'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('still parked at revision 2'),
  });
  expect(await me.text('rebuild', '--task', 'waits')).toBe('Task waits is in every read model.\n');
  expect(await me.run(['rebuild', 'task'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Choose from tasks, titles, stuck, work, usage, transcript.'),
  });
});

it('fires each timer once across two processes, also one that came due while neither ran', async () => {
  const count = async (task: string, type: string) =>
    (await log.load((await ledger.reader.read('default', task)).stream, 0)).records.filter(
      ({ header }) => header.type === type,
    ).length;
  const dependency = await createTask(api);
  const waiting = await Promise.all(range(20).map(() => createTask(api, { blockedBy: [dependency] })));
  await api.ok('editTask', { params: { task: dependency }, body: { status: 'done' } });
  const woken = () => Promise.all(waiting.map((task) => count(task, 'task.dependencies_finished')));
  await eventually(async () => expect(await woken()).toEqual(waiting.map(() => 1)));

  await ledger.rules.activate(person.author, completePolicy({ controller: { silenceMs: 2000 } }));
  await rebuilt();
  const { task } = await startRun(api);
  await api.ok('listTasks');
  await Promise.all([first.kill(), second.kill()]);
  [first, second] = await Promise.all([sibling(), sibling()]);
  api = new Api(second);
  await eventually(async () => expect(await count(task, 'task.stuck')).toBe(1));
  expect((await api.ok('listTasks', { query: { reason: 'controller_silent' } })).items).toMatchObject([{ id: task }]);
  await eventually(async () => expect(await value('SELECT count(*)::integer FROM runledger.view_timers_v1')).toBe(0));
  expect([await count(task, 'task.stuck'), await woken()]).toEqual([1, waiting.map(() => 1)]);
}, 120_000);
