import { beforeAll, expect, it } from '@jest/globals';
import type { Runledger } from '@runledger/client';
import { type Setting, sharedServer, timeless, working } from '../cli/testing/ledger.js';
import { range } from '../support/api.js';

let setting: Setting;
beforeAll(async () => {
  setting = await sharedServer({ policy: { provider: { retryDelayMs: 1500 } } });
});

const ids = async (ledger: Runledger, query = {}) => (await ledger.listTasks(query)).items.map(({ id }) => id);
const due = async (ledger: Runledger, query = {}) => (await ledger.listWork(query)).items.map(({ taskId }) => taskId);
const fail = async (ledger: Runledger, id: string, code: string) =>
  (await working(ledger, id)).fail(code, { providerWorkStarted: false });

it('shows each write at once, as the task itself has it', async () => {
  const { ledger } = setting();
  const expectAgreement = async () => {
    const { description, revision, requests, runs, ...view } = await ledger.getTask('a');
    expect(await ledger.listTasks()).toEqual({ items: [{ ...view, lastRun: runs.at(-1) ?? null }], nextCursor: null });
  };
  await ledger.createTask({ id: 'a', title: 'NUL \0 and \ud800', assignee: 'coder' });
  await expectAgreement();
  const run = await ledger.startRun('a', { agent: 'coder', heartbeatMs: 0 });
  await expectAgreement();
  await run.finish({ summary: 'Done.' });
  await expectAgreement();
  expect(await ids(setting().ledger)).toEqual([]);
});

it('filters, searches and turns pages, newest first', async () => {
  const { ledger } = setting();
  await ledger.createTask({ id: 'plan', title: 'Große Straße 100%' });
  await ledger.createTask({ id: 'child', title: 'Fix the LOGIN page', parent: 'plan', assignee: 'writer' });
  await working(ledger, 'busy', { workspace: 'repo' });
  await fail(ledger, 'login', 'crashed');

  const found = async (queries: object[]) => Promise.all(queries.map((query) => ids(ledger, query)));
  expect(await ids(ledger)).toEqual(['login', 'busy', 'child', 'plan']);
  expect(
    await found([
      { status: 'blocked' },
      { state: 'working' },
      { reason: 'task_unassigned' },
      { stuck: true },
      { stuck: false },
    ]),
  ).toEqual([['login'], ['busy', 'child'], ['plan'], ['login', 'plan'], ['busy', 'child']]);
  expect(
    await found([{ assignee: 'coder' }, { workspace: 'repo' }, { parent: 'plan' }, { assignee: 'coder', stuck: true }]),
  ).toEqual([['login', 'busy'], ['busy'], ['child'], ['login']]);
  expect(await found(['Login', 'STRASSE', '%', '_', 'pl', 'page fix'].map((search) => ({ search })))).toEqual([
    ['login', 'child'],
    ['plan'],
    ['plan'],
    [],
    ['plan'],
    [],
  ]);

  const firstFound = await ledger.listTasks({ search: 'login', limit: 1 });
  expect([firstFound.items[0].id, await ids(ledger, { search: 'login', cursor: firstFound.nextCursor })]).toEqual([
    'login',
    ['child'],
  ]);

  const { nextCursor: cursor } = await ledger.listTasks({ limit: 2 });
  await ledger.createTask({ id: 'late', title: 'Between two pages' });
  expect(await ledger.listTasks({ limit: 2, cursor })).toMatchObject({
    items: [{ id: 'child' }, { id: 'plan' }],
    nextCursor: null,
  });
  await expect(ledger.listTasks({ cursor: 'nonsense' })).rejects.toMatchObject({ status: 400 });
});

it('holds the longest ids', async () => {
  const { ledger } = setting();
  const [id, assignee, workspace] = ['一', '丁', '七'].map((first, step) =>
    String.fromCharCode(...range(240).map((index) => first.charCodeAt(0) + index * (71 + step))),
  );
  await ledger.createTask({ id, title: id, assignee, workspace });
  expect([await ids(ledger, { assignee, workspace, search: id }), await due(ledger)]).toEqual([[id], [id]]);
});

it('counts stuck tasks by cause, and prints the command that frees each', async () => {
  const { ledger, me } = setting();
  for (const [id, code] of [
    ['a', 'out_of_memory'],
    ['b', 'crashed'],
    ['c', 'crashed'],
  ])
    await fail(ledger, id, code);
  const since = async (id: string) => (await ledger.getTask(id)).presentation.since;
  expect((await ledger.stuckCauses()).items).toEqual([
    { reason: 'out_of_memory', tasks: 1, since: await since('a') },
    { reason: 'crashed', tasks: 2, since: await since('b') },
  ]);
  for (const id of ['a', 'b']) await ledger.retryTask(id, `${id}-run`);
  expect((await ledger.stuckCauses()).items).toEqual([{ reason: 'crashed', tasks: 1, since: await since('c') }]);
  expect(timeless(await me.text('tasks', '--stuck'))).toContain('  c  AGO  Title of c\n    runledger task retry c');
});

it("changes a task's row and its work when its dependency, ancestor or workspace holder changes", async () => {
  const { ledger } = setting();
  const reasons = async () =>
    Object.fromEntries(
      (await ledger.listTasks({ assignee: 'waiter' })).items.map(({ id, presentation }) => [id, presentation.reason]),
    );
  const waiter = (id: string, fields: object) => ledger.createTask({ id, title: id, assignee: 'waiter', ...fields });
  await ledger.createTask({ id: 'root', title: 'root' });
  await ledger.createTask({ id: 'middle', title: 'middle', parent: 'root' });
  await waiter('leaf', { parent: 'middle' });
  await waiter('sharer', { workspace: 'repo' });
  expect(await due(ledger, { agent: 'waiter' })).toEqual(['leaf', 'sharer']);

  const run = await working(ledger, 'holder', { workspace: 'repo' });
  await waiter('dependent', { blockedBy: ['holder'] });
  await ledger.pauseTask('root');
  expect(await reasons()).toEqual({ leaf: 'task_paused', sharer: 'workspace_busy', dependent: 'dependencies_blocked' });
  expect(await due(ledger)).toEqual([]);

  await ledger.resumeTask('root');
  await run.finish({ summary: 'Done.' });
  expect(await reasons()).toEqual({ leaf: 'gates_open', sharer: 'gates_open', dependent: 'gates_open' });
  expect(await due(ledger)).toEqual(['leaf', 'sharer', 'dependent']);
});

it("answers a long poll when the agent's work arrives, or when its time has come", async () => {
  const { ledger } = setting();
  expect(await due(ledger, { waitMs: 50 })).toEqual([]);
  const poll = due(ledger, { agent: 'coder', waitMs: 50_000 });
  await ledger.createTask({ id: 'other', title: 'Other', assignee: 'writer' });
  await ledger.createTask({ id: 'a', title: 'A', assignee: 'coder' });
  expect(await poll).toEqual(['a']);

  const run = await ledger.startRun('a', { id: 'r1', agent: 'coder', heartbeatMs: 0 });
  await run.fail('overloaded', { retryable: true, providerWorkStarted: false });
  const { items } = await ledger.listWork({ agent: 'coder', waitMs: 50_000 });
  expect(items).toMatchObject([{ kind: 'run', taskId: 'a', runId: 'r1', generation: 1 }]);
  expect((await ledger.startRun('a', { agent: 'coder', heartbeatMs: 0 })).generation).toBe(2);
});

it('sums usage by task, agent, model and day', async () => {
  const { ledger } = setting();
  async function use(id: string, agent: string, model: string | undefined, providerCostUsd?: number) {
    await ledger.createTask({ id, title: id, assignee: agent });
    const run = await ledger.startRun(id, { agent, heartbeatMs: 0 });
    for (const inputTokens of [40, 100]) {
      await run.write('usage.reported', { model, cumulative: { inputTokens, outputTokens: 10, providerCostUsd } });
      await run.events.flush();
      await ledger.usage();
    }
  }
  await use('a', 'coder', 'large', 0.1);
  await use('b', 'coder', 'small', 0.2);
  await use('c', 'writer', undefined);
  async function sums(query: object) {
    const rows = [];
    for await (const row of ledger.allUsage({ limit: 1, ...query })) rows.push([row.key, row.inputTokens, row.costUsd]);
    return rows;
  }
  expect(await sums({ by: 'task' })).toEqual([
    ['a', 100, 0.1],
    ['b', 100, 0.2],
    ['c', 100, null],
  ]);
  expect(await sums({ by: 'agent' })).toEqual([
    ['coder', 200, 0.3],
    ['writer', 100, null],
  ]);
  expect(await sums({ by: 'model' })).toEqual([
    [null, 100, null],
    ['large', 100, 0.1],
    ['small', 100, 0.2],
  ]);
  const days = await sums({ by: 'day' });
  const [from, to] = [days[0][0], days.at(-1)[0]];
  expect([to, days.reduce((sum, [, tokens]) => sum + tokens, 0)]).toEqual([
    expect.stringMatching(/^\d{4}-\d\d-\d\d$/),
    300,
  ]);
  expect(await sums({ by: 'day', from, to })).toEqual(days);
  expect([await sums({ to: '2000-01-01' }), await sums({ by: 'agent', from: '2999-01-01' })]).toEqual([[], []]);
});

it('logs no trouble', () => expect(setting().server.logs()).not.toMatch(/read models|Warning/));
