import { readFileSync } from 'node:fs';
import { expect, it, jest } from '@jest/globals';
import { editTask, sendMessage, steerTask, taskStream } from '@runledger/ledger';
import { MemoryLog } from '@runledger/log';
import { projections } from '@runledger/projections';
import { completePolicy } from '@runledger/protocol';
import { projection } from '../../projections/engine/projection.js';
import { failures } from '../../projections/examples/failures.js';
import { fill } from '../bench/fill.js';
import { eventually, range } from '../support/api.js';
import { appendRaw, inProcess, person, tenant } from './testing/views.js';

const open = inProcess();
const idsOf = ({ items }) => items.map(({ id }) => id);

it('builds a projection that is added, from the whole log, as the manual shows it', async () => {
  const before = await open();
  await fill(before.ledger, { records: 400, outputPerRun: 0 });
  const failed = (await before.list()).items.filter(({ lastRun }) => lastRun?.failure || lastRun?.id.endsWith('-b'));
  await before.views.close();

  const { select } = await open({ log: before.log, tables: [...projections, failures] });
  expect(failed.length).toBeGreaterThan(1);
  expect(
    await select('SELECT code, sum(row_count)::integer AS runs FROM runledger.view_failures_v1_totals GROUP BY 1'),
  ).toEqual([{ code: 'provider_crashed', runs: failed.length }]);
  const source = readFileSync('projections/examples/failures.ts', 'utf8');
  expect(readFileSync('doc/read-models.md', 'utf8')).toContain(source.slice(source.indexOf('/**')));
});

it('loses nothing when any or all of its tables are dropped', async () => {
  const { ledger, pool, rows } = await open();
  await fill(ledger, { records: 400, outputPerRun: 0 });
  const before = await rows();
  expect(before.view_usage_v1_totals.length).toBeGreaterThan(1);
  for (const names of [
    ['view_usage_v1_totals', 'view_links_v1'],
    [...Object.keys(before), 'view_state', 'view_requests'],
  ]) {
    await pool.query(`DROP TABLE ${names.map((name) => `runledger.${name}`).join()}`);
    await eventually(async () => expect(await rows()).toEqual(before));
  }
});

it('reads no plain output, and no stream but the one that changed', async () => {
  const { ledger, log, list } = await open();
  await fill(ledger, { records: 500, outputPerRun: 20 });
  await list();
  const reads = ['readAll', 'readStream', 'readOutlines', 'readRevisions'].map((name) => jest.spyOn(log, name));
  const load = jest.spyOn(log, 'load');
  await sendMessage(ledger, person, 'task-2', { clientRequestId: 'm', body: 'One more thing.' });
  expect((await list()).items.find(({ id }) => id === 'task-2').pendingMessages).toBe(1);
  expect(reads.flatMap(({ mock }) => mock.calls)).toEqual([]);
  expect(new Set(load.mock.calls.map(([stream]) => stream).filter((stream) => stream !== 'rules'))).toEqual(
    new Set([taskStream(tenant, 'task-2')]),
  );
});

it('forgets a title as soon as its erasure is on record, live and in a rebuild', async () => {
  const { create, list, log, rebuild, rows } = await open();
  await create('a', { title: 'Call Secretname' });
  expect(idsOf(await list({ search: 'secretname' }))).toEqual(['a']);
  await appendRaw(log, 'a', 'content.erased', { revisions: [1] });

  const erased = await rows();
  expect(JSON.stringify(erased)).not.toMatch(/secretname/i);
  expect([(await list()).items[0].title, idsOf(await list({ search: 'secretname' }))]).toEqual([null, []]);
  await rebuild();
  expect(await rows()).toEqual(erased);
});

it('brings more dependents up to date than one step takes', async () => {
  const { create, ledger, list } = await open();
  await create('parent');
  await Promise.all(range(700).map((n) => create(`child-${n}`, { parent: 'parent', assignee: 'coder' })));
  await list();
  await steerTask(ledger, person, 'parent', 'task.paused');
  expect((await list({ reason: 'task_paused' })).items).toHaveLength(701);
});

it('keeps a change that comes after a rebuild has read the task, and before it has written it', async () => {
  const { create, ledger, list, log, rebuild } = await open();
  await Promise.all(range(600).map((n) => create(`task-${n}`, { assignee: 'coder' })));
  const [{ id: last }] = (await list()).items;
  const load = log.load.bind(log);
  const spy = jest.spyOn(log, 'load').mockImplementation(async (stream, afterRevision) => {
    const loaded = await load(stream, afterRevision);
    if (stream !== taskStream(tenant, last)) return loaded;
    spy.mockRestore();
    await editTask(ledger, person, last, { status: 'done' });
    return loaded;
  });
  await rebuild();
  expect(idsOf(await list({ status: 'done' }))).toEqual([last]);
});

it('parks the one task that a projection fails on, until it is replayed', async () => {
  let isFixed = false;
  const fragile = projection({
    name: 'fragile',
    version: 1,
    columns: { size: 'integer' },
    indexes: [],
    rows({ id }) {
      if (id === 'throws' && !isFixed) throw new Error('No size.');
      return [{ size: id === 'refused' && !isFixed ? 'large' : 1 }];
    },
  });
  const { create, list, select, views, rebuild, errors } = await open({ tables: [...projections, fragile] });
  await Promise.all(['a', 'throws', 'b', 'refused', 'c'].map((id) => create(id, { assignee: 'coder' })));
  const sized = async () =>
    (await select('SELECT task_id FROM runledger.view_fragile_v1 ORDER BY 1')).map((row) => row.task_id);
  const parked = [
    { tenant, taskId: 'throws', projection: 'fragile', revision: 1, error: 'Error: No size.' },
    { tenant, taskId: 'refused', projection: 'fragile', revision: 1, error: expect.stringContaining('"large"') },
  ];

  for (const rebuilt of [null, 'usage', undefined]) {
    if (rebuilt !== null) await rebuild(rebuilt);
    expect(await list()).toMatchObject({ items: { length: 5 }, parked });
    expect(await sized()).toEqual(['a', 'b', 'c']);
  }
  expect((await views.status()).items.at(-1)).toMatchObject({ name: 'fragile', parkedCount: 2, parked });
  expect(await views.replay({ tenant, taskId: 'throws' })).toEqual([parked[0]]);
  isFixed = true;
  expect(await views.replay({ tenant, taskId: 'throws' })).toEqual([]);
  expect([await sized(), (await list()).parked, errors]).toEqual([['a', 'b', 'c', 'throws'], [parked[1]], []]);
});

it('serves the old rules while a reader keeps the swap waiting, and drops a build that is no longer wanted', async () => {
  const { ledger, pool, views, built, create, list } = await open();
  const { id: first, policy } = ledger.rules.current;
  const reader = await pool.connect();
  await reader.query('BEGIN; SELECT FROM runledger.view_tasks_v1');
  const nextTables = async () => (await pool.query(`SELECT FROM pg_tables WHERE tablename LIKE '%_next'`)).rowCount;
  try {
    await ledger.rules.activate(person.author, completePolicy({ task: { failedRunStatus: 'in_review' } }));
    await eventually(async () => expect(await nextTables()).toBeGreaterThan(0));
    await create('a');
    expect((await list()).items).toMatchObject([{ id: 'a', rules: first }]);
    expect((await views.status()).items[0]).toMatchObject({ rules: first, rebuild: { tasks: 1 } });
    await ledger.rules.activate(person.author, policy);
    await built();
    await eventually(async () => expect(await nextTables()).toBe(0));
  } finally {
    reader.release(true);
  }
});

it("sends other tasks their ticks while one task's fail or hang, and sends a failed one again", async () => {
  const log = new MemoryLog();
  const { create, ledger, errors } = await open({ log });
  await create('first', { assignee: 'coder' });
  const waiting = ['fails', 'hangs', ...range(60).map((n) => `fine-${n}`)];
  for (const id of waiting) await create(id, { assignee: 'coder', blockedBy: ['first'] });

  const append = log.append.bind(log);
  let heal: () => void;
  const healed = new Promise<void>((resolve) => (heal = resolve));
  const faulty = jest.spyOn(log, 'append').mockImplementation(async (stream, ...rest) => {
    if (stream.endsWith('/fails')) throw new Error('Broken.');
    if (stream.endsWith('/hangs')) await healed;
    return append(stream, ...rest);
  });
  const woken = async () => {
    const { records } = await log.readAllData({ after: '', limit: Infinity });
    return records.filter(({ header }) => header.type === 'task.dependencies_finished').length;
  };
  try {
    await editTask(ledger, person, 'first', { status: 'done' });
    await eventually(async () => expect(await woken()).toBe(60));
    expect(errors[0]).toMatchObject({ message: 'The timer of task "fails" failed.' });
  } finally {
    faulty.mockRestore();
    heal();
  }
  await eventually(async () => expect(await woken()).toBe(62));
});
