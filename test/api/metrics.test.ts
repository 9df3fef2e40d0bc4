import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from '@jest/globals';
import { Api, eventually, range } from '../support/api.js';
import { startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';
import { scrape } from './testing/metrics.js';

let admin: Api;
let monitor: Api;

beforeAll(async () => {
  admin = new Api(await startServer());
  monitor = await admin.issue('monitor');
});

const seriesOf = async (name: string) =>
  Object.entries(await scrape(monitor)).filter(([series]) => series.startsWith(`runledger_${name}`));

it('times the appends that were acknowledged, and counts answers under no id', async () => {
  const run = await startRun(admin);
  for (const seq of [1, 2, 9]) await run.append(run.event(seq));
  await run.events();
  const metrics = await scrape(monitor);
  expect(metrics).toMatchObject({
    runledger_append_duration_seconds_count: 2,
    'runledger_responses_total{method="POST",route="/v1/runs/:run/events",status="409"}': 1,
  });
  expect(metrics.runledger_append_duration_seconds_sum).toBeGreaterThan(0);
  expect(Object.keys(metrics).join()).not.toContain(run.id);
});

it("counts all tenants' stuck tasks by cause, until they are freed", async () => {
  const runs = [await startRun(admin), await startRun(await admin.issue('admin', { tenant: 'other' }))];
  for (const run of runs) await run.fail();
  const { reason } = (await runs[0].view()).presentation;
  await eventually(async () =>
    expect(await seriesOf('stuck')).toEqual([[`runledger_stuck_tasks{reason="${reason}"}`, 2]]),
  );
  for (const { controller, params } of runs) await controller.ok('editTask', { params, body: { status: 'cancelled' } });
  await eventually(async () => expect(await seriesOf('stuck')).toEqual([]));
});

it('keeps the number of causes bounded', async () => {
  await Promise.all(range(53).map(async (index) => (await startRun(admin)).fail(1, { code: `code_${index}` })));
  await eventually(async () =>
    expect(await seriesOf('stuck')).toContainEqual(['runledger_stuck_tasks{reason="other"}', 3]),
  );
});

it('has every metric that the example alerts and the manual name', async () => {
  await admin.ok('seal');
  const text = await monitor.ok('metrics');
  const manual = ['doc/examples/alerts.yml', 'doc/operations.md'].map((file) => readFileSync(file, 'utf8')).join();
  const named = [...new Set(manual.match(/\brunledger_\w+/g))];
  expect(named).toContain('runledger_last_seal_age_seconds');
  expect(named.filter((name) => !new RegExp(`^(# TYPE )?${name}\\b`, 'm').test(text))).toEqual([]);
});
