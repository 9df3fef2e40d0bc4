import { afterEach, expect, it } from '@jest/globals';
import { Ledger, taskStream } from '@runledger/ledger';
import { chainRecord, PostgresLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import { deliverWebhooks, Webhooks } from '@runledger/webhooks';
import { until } from '../../libs/client/src/testing/mock-server.js';
import { header } from '../../libs/log/src/testing/records.js';
import { defaultPace, delayMs } from '../../libs/webhooks/src/courier.js';
import { createDatabase } from '../support/postgres.js';
import { receiver, statuses } from './testing/receiver.js';

const author = { kind: 'person', id: 'admin' } as const;
const closers: (() => Promise<void>)[] = [];
afterEach(() => closers.pop()?.());

/** The job in this process, at a quicker pace, over records that are written straight to a real log. */
async function delivering(pace = {}) {
  const pool = createPool({ connectionString: await createDatabase() }, () => {});
  const log = await PostgresLog.open(pool);
  const ledger = await Ledger.open(log);
  const webhooks = await Webhooks.open(ledger, pool);
  const stop = new AbortController();
  const errors: unknown[] = [];
  const job = { signal: stop.signal, onError: (error: unknown) => errors.push(error) };
  const running = deliverWebhooks(log, pool, job, { timeoutMs: 50_000, firstDelayMs: 20, maxDelayMs: 80, ...pace });
  closers.push(async () => {
    stop.abort();
    await Promise.all([running, ledger.close()]);
    await log.close();
    await pool.end();
    expect(errors).toEqual([]);
  });

  async function change(task: string, to: string, more = {}, tenant = 'default') {
    const stream = taskStream(tenant, task);
    const { revision, hash } = (await log.load(stream, Number.MAX_SAFE_INTEGER)).head ?? { revision: 0, hash: log.id };
    const fields = { ...header(stream, revision + 1, 'task.status_changed'), tenant, ...more };
    await log.append(stream, revision, [chainRecord(hash, fields, { to }, null)]);
  }
  const add = (url: string, events = ['task.status_changed']) =>
    webhooks.add(author, { url, tenant: 'default', events });
  const state = async (id: string) => (await webhooks.list()).find((webhook) => webhook.id === id);
  return { webhooks, change, add, state };
}

const tasks = (count: number) => Array.from({ length: count }, (_, at) => `t${at}`);

it("keeps each task's order through failures, with one id for each message", async () => {
  const { change, add, state } = await delivering();
  const failures = new Map<string, number>();
  const flaky = await receiver(({ id }) => (failures.set(id, (failures.get(id) ?? 0) + 1).get(id)! > 2 ? 200 : 503));
  const { id, secret } = await add(flaky.url);
  const ids = [...tasks(11), '😀'.repeat(120)];
  for (const to of ['a', 'b', 'c']) await Promise.all(ids.map((task) => change(task, to)));

  await until(() => flaky.accepted.length === 36);
  for (const task of ids) expect(statuses(flaky.tried, task).join('')).toBe('aaabbbccc');
  expect([failures.size, flaky.verify(secret).length]).toEqual([36, 108]);
  await until(async () => (await state(id))?.pending === 0);
  expect((await state(id))?.lastError).toBeNull();
});

it('lets neither a silent endpoint nor refused tasks hold up the others, and bounds what is under way', async () => {
  const { change, add, state } = await delivering();
  const silent = await receiver(() => undefined);
  const refusedOnce = new Set<string>();
  // Its retries hang, and fill every place that retries have.
  const picky = await receiver(({ id, data }) => {
    if (data.taskId === 'good') return 200;
    return refusedOnce.has(id) ? undefined : (refusedOnce.add(id), 500);
  });
  const [first, second] = [await add(silent.url), await add(picky.url)];
  await Promise.all(tasks(100).map((task) => change(task, 'a')));
  await until(() => picky.tried.length === 108);
  await change('t0', 'b');
  await change('good', 'a');
  await change('good', 'b');

  await until(() => picky.accepted.length === 2);
  expect([statuses(picky.accepted, 'good'), picky.tried.length, silent.tried.length]).toEqual([['a', 'b'], 110, 8]);
  expect(await state(first.id)).toMatchObject({ pending: 103, lastError: null });
  expect(await state(second.id)).toMatchObject({ lastError: 'HTTP 500' });
});

it('takes a redirect, a silence and a dropped connection for failures, and says which', async () => {
  const { change, add, state } = await delivering({ timeoutMs: 500 });
  const elsewhere = await receiver();
  const moved = await receiver((_, response) => void response.writeHead(307, { location: elsewhere.url }).end());
  const silent = await receiver(() => undefined);
  const cutOff = await receiver((_, response) => void response.destroy());
  const added = [await add(moved.url), await add(silent.url), await add(cutOff.url)];
  await change('t', 'a');
  const expected = ['HTTP 307 (redirects are not followed)', 'No answer within 0.5 s', 'ECONNRESET'];
  for (const [at, { id }] of added.entries()) await until(async () => (await state(id))?.lastError === expected[at]);
  expect(elsewhere.seen).toEqual([]);
});

it("sends nothing from before it was added, nor for another tenant, another event, an import or a runner's imitation", async () => {
  const { change, add } = await delivering();
  const [wanted, stuckOnly] = [await receiver(), await receiver()];
  await change('t', 'earlier');
  await add(stuckOnly.url, ['task.stuck']);
  await change('t', 'earlier');
  await add(wanted.url);
  await change('t', 'other tenant', {}, 'other');
  await change('t', 'imported', { origin: { at: '2020-01-01T00:00:00.000Z', kind: 'snapshot', system: 'paperclip' } });
  await change('t', 'forged', {
    run: { id: 'r', seq: 1 },
    source: { attempt: 1, instanceId: 'i', kind: 'runner', seq: 1 },
  });
  await change('t', '', { type: 'task.stuck' });
  await change('t', 'wanted');
  await until(() => wanted.tried.length > 0 && stuckOnly.tried.length > 0);
  expect([statuses(wanted.tried, 't'), stuckOnly.tried[0].type]).toEqual([['wanted'], 'task.stuck']);
});

it('drops what waits for a webhook that is removed', async () => {
  const { change, add, webhooks } = await delivering();
  const [dead, alive] = [await receiver(() => 500), await receiver()];
  const { id } = await add(dead.url);
  await add(alive.url);
  await change('t', 'a');
  await until(() => dead.tried.length > 1);
  expect(await webhooks.remove(author, id)).toEqual({ id });
  await change('u', 'a');
  await until(() => alive.tried.length === 2);
  expect([statuses(dead.tried, 'u'), (await webhooks.list()).length]).toEqual([[], 1]);
  expect(await webhooks.remove(author, id)).toMatchObject({ status: 404, code: 'webhook_not_found' });
});

it.each([
  [1, 0, 750, 1000],
  [4, 0, 6000, 8000],
  [5000, 0, 225_000, 300_000],
  [1, 60_000, 60_000, 60_000],
  [1, Infinity, 300_000, 300_000],
])('waits, after %d failures and a Retry-After of %d ms, from %d to %d ms', (failures, retryAfterMs, least, most) => {
  const delay = delayMs(defaultPace, failures, retryAfterMs);
  expect(delay).toBeGreaterThanOrEqual(least);
  expect(delay).toBeLessThanOrEqual(most);
});
