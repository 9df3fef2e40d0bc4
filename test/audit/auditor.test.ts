import { beforeAll, expect, it } from '@jest/globals';
import { user } from '../cli/testing/cli.js';
import { Api, eventually } from '../support/api.js';
import { createTask, startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';

const reason = '=HYPERLINK("x"), \u001b[2Jrebooted';
const env = { RUNLEDGER_SEAL_INTERVAL_MS: '200' };
const offline = user();
let server: TestServer;
let admin: Api;
let auditor: { env: Record<string, string> };

beforeAll(async () => {
  server = await startServer({ env });
  admin = new Api(server);
  const operator = await admin.issue('operator', { name: 'On call' });
  const run = await startRun(admin, { task: await createTask(admin, { id: 'ENG-1' }), id: 'first' });
  await run.report(run.fact(1, 'native.process_start_requested'));
  await run.fail(2, { providerWorkStarted: true });
  const retry = () => operator.call('retryTask', { params: run.params, body: { observedRunId: run.id } });
  await retry();
  await operator.ok('attestStop', { params: run.params, body: { runId: run.id, reason } });
  await retry();
  await startRun(admin, { task: run.task, id: 'second' });
  await createTask(await admin.issue('operator', { tenant: 'other' }), { id: 'elsewhere' });
  auditor = { env: { RUNLEDGER_URL: server.url, RUNLEDGER_TOKEN: (await admin.issue('auditor')).token } };
});

it('seals by itself, and an auditor proves a tenant offline with a key and a kept checkpoint', async () => {
  await eventually(async () => expect((await admin.ok('getSeal')).unsealedSince).toBeNull());
  expect((await offline.shell('runledger key show > key && runledger seal > kept', auditor)).status).toBe(0);
  await admin.ok('rotateKey');
  const later = 'runledger seal --checkpoint kept --out newer && runledger export --checkpoint kept --out bundle';
  expect((await offline.shell(later, auditor)).status).toBe(0);
  expect((await offline.shell('grep -c elsewhere bundle')).stdout).toBe('0\n');

  const report = await offline.text('verify', 'bundle', '--key', 'key', '--checkpoint', 'newer', '--strict');
  expect((await offline.json('verify', 'bundle', '--checkpoint', 'kept')).ok).toBe(true);
  expect(report).toMatch(
    /^Verified: \d+ records of the tasks of tenant default[^]*Not proved\n {2}- This is part of a log.*\n$/,
  );
  expect((await offline.run(['verify', 'bundle', '--strict'])).status).toBe(1);
  expect((await offline.run(['verify', 'bundle', '--key', offline.file('empty', '')])).stderr).toContain('key_invalid');
  expect(await offline.shell('sed s/coder/other/ bundle | runledger verify -')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/FAILED[^]*task-default\/ENG-1, revision 1, line \d+: .*\(record_altered\)/),
  });
});

it('saves through a link, and leaves the link in place', async () => {
  const save = 'touch target && ln -s target link && runledger export --out link && test -L link';
  expect((await offline.shell(save, auditor)).status).toBe(0);
  expect((await offline.json('verify', 'target')).ok).toBe(true);
});

it('lists who did what, under which rules and on what stop basis, as JSON and as CSV that a spreadsheet will not run', async () => {
  offline.file('log', await admin.ok('exportLog'));
  const { events } = await offline.json('audit', 'log');
  const by = { author: { name: 'On call' }, rules: (await admin.ok('getRules')).id, taskId: 'ENG-1', runId: 'first' };
  expect(events.filter(({ taskId, author }) => taskId && author.kind === 'person')).toMatchObject([
    { ...by, kind: 'retry', outcome: 'refused', reason: 'process_stop_unproven' },
    { ...by, kind: 'attestation', note: reason },
    { ...by, kind: 'retry', outcome: 'admitted: fresh_session', nextRunId: 'second', stopBasis: 'attested' },
  ]);

  const { at } = events.find(({ kind }) => kind === 'attestation');
  const csv = await offline.text(
    'audit',
    'log',
    '--csv',
    '--from',
    at,
    '--to',
    new Date(Date.parse(at) + 1).toISOString(),
  );
  expect(csv.trim().split('\n')).toEqual([
    expect.stringMatching(/^at,kind,tenant,/),
    expect.stringContaining(`,"'=HYPERLINK(""x""), \\u001b[2Jrebooted"`),
  ]);
  expect((await offline.run(['audit', 'log', '--from', 'yesterday'])).status).toBe(2);
});

it('has another process take over sealing, under a key of its own', async () => {
  const { key } = await admin.ok('getSeal');
  const second = admin.at(await startServer({ databaseUrl: server.databaseUrl, env }));
  await createTask(second);
  const standing = await second.ok('seal');
  expect([standing.latest.key, standing.key === key]).toEqual([key, false]);

  await server.kill();
  await createTask(second);
  await eventually(async () => expect((await second.ok('seal')).latest.key).toBe(standing.key));
  const verify = (...keys: string[]) => second.ok('verifyLog', { body: { keys } });
  expect((await verify(key)).faults).toMatchObject([{ code: 'key_untrusted' }]);
  expect(await verify(key, standing.key)).toMatchObject({ ok: true, unsealed: 0 });
});
