import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from '@jest/globals';
import pg from 'pg';
import { startStandIn } from '../../libs/log/src/eventstore/testing/fixture.js';
import { user } from '../cli/testing/cli.js';
import { Api, eventually } from '../support/api.js';
import { createDatabase } from '../support/postgres.js';
import { claim, createTask, startRun, type Run } from '../support/runs.js';
import { eventStoreOf, startServer, temporaryFolder, type TestServer } from '../support/server.js';

const me = user();
const at = (server: TestServer) => ({ env: { RUNLEDGER_URL: server.url, RUNLEDGER_TOKEN: server.token } });
const hashesIn = (bundle: string) => bundle.match(/"hash":"\w+"/g).sort();
const saved = (name: string) => readFileSync(join(me.home, name), 'utf8');

let original: TestServer;
let busy: Run;
let acknowledged = 0;

async function place(eventStoreUrl: string | null = null, dataDir = temporaryFolder()) {
  const databaseUrl = await createDatabase();
  const { url, prefix } = eventStoreOf(databaseUrl, eventStoreUrl) ?? {};
  const env = { DATABASE_URL: databaseUrl, EVENTSTORE_URL: url, EVENTSTORE_PREFIX: prefix };
  const restore = (...words: string[]) => me.run(['restore', ...words, '--data', dataDir, '--json'], { env });
  return { databaseUrl, restore, serve: () => startServer({ dataDir, databaseUrl, eventStoreUrl }) };
}

beforeAll(async () => {
  original = await startServer();
  const api = new Api(original);
  await createTask(api, { id: 'waiting' });
  await createTask(api, { id: 'closed' });
  await api.ok('editTask', { params: { task: 'closed' }, body: { status: 'done' } });
  await api.ok('erase', { body: { task: 'closed', reason: 'Asked for', dryRun: false } });
  await api.ok('createWebhook', { body: { url: 'https://hooks.invalid/path', tenant: 'empty' } });
  busy = await startRun(api, { task: await createTask(api, { id: 'busy' }) });

  let backup;
  void me.run(['backup', '--out', 'backup'], at(original)).then((ended) => (backup = ended));
  while (!backup) expect((await busy.append(busy.event(++acknowledged))).status).toBe(200);
  expect(backup.status).toBe(0);
  await startRun(api, { task: 'waiting' });
  const { latest } = await api.ok('seal');
  me.file('later.checkpoint', latest.checkpoint);
  me.file('key', latest.key);
  me.file('no-content', await api.ok('exportLog', { query: { content: false } }));
  await original.stop();
}, 120_000);

it('restores a backup taken under load, with its keys and webhooks, and holds open tasks until they are released', async () => {
  expect(statSync(join(me.home, 'backup')).mode & 0o777).toBe(0o600);
  const { restore, serve } = await place();
  expect(JSON.parse((await restore('backup', '--key', 'key')).stdout)).toMatchObject({ held: 2, webhooks: 1 });
  expect((await restore('backup')).stderr).toContain('not empty');
  const server = await serve();
  const api = new Api({ ...server, token: original.token });

  expect(hashesIn(await api.ok('exportLog'))).toEqual(expect.arrayContaining(hashesIn(saved('backup'))));
  expect((await api.ok('listWebhooks')).items).toMatchObject([{ url: 'https://hooks.invalid/path' }]);
  const resumed = busy.at(server);
  expect((await resumed.append(resumed.event((await resumed.events()).length + 1))).status).toBe(200);
  const verify = (checkpoint?: string) => api.ok('verifyLog', { body: { keys: [saved('key')], checkpoint } });
  expect(await verify()).toMatchObject({ ok: true, unsealed: 0 });
  expect((await verify(saved('later.checkpoint'))).faults).toMatchObject([{ code: 'checkpoint_mismatch' }]);

  const start = () => api.call('startRun', { params: { task: 'waiting' }, body: claim('again') });
  expect((await start()).code).toBe('held_after_restore');
  await eventually(async () => expect((await api.ok('stuckCauses')).items).toMatchObject([{ tasks: 2 }]));
  expect((await api.ok('listWork')).items).toEqual([]);
  expect((await me.run(['tasks', '--stuck'], at(server))).stdout).toContain('runledger release waiting');
  await me.run(['release', 'waiting'], at(server));
  expect((await start()).code).toBeUndefined();
  expect(await api.ok('releaseAll')).toEqual({ released: 1 });

  const { ok, events } = JSON.parse((await me.run(['audit', '--json'], at(server))).stdout);
  const kinds = ['rule_change', 'erasure', 'backup', 'restore', 'release', 'release'];
  expect([ok, ...events.map(({ kind }) => kind)]).toEqual([true, ...kinds]);
  await server.stop();
}, 120_000);

it('moves a log to the other store and back with the same hashes, and seals on in its old data folder', async () => {
  const there = await place((await startStandIn()).url);
  expect((await there.restore('backup', '--no-hold')).stdout).toContain('"held":0');
  const moved = await there.serve();
  await createTask(new Api(moved));
  me.file('moved', await new Api(moved).ok('exportLog'));
  await moved.stop();

  const back = await place(null, original.dataDir);
  expect((await back.restore('moved', '--key', 'key')).stdout).toContain('checkpoint.until-');
  const api = new Api(await back.serve());
  expect(hashesIn(saved('moved'))).toEqual(expect.arrayContaining(hashesIn(saved('backup'))));
  expect(hashesIn(await api.ok('exportLog'))).toEqual(expect.arrayContaining(hashesIn(saved('moved'))));
  expect(await api.ok('verifyLog', { body: { keys: [saved('key')] } })).toMatchObject({ ok: true, unsealed: 0 });
}, 120_000);

it('refuses a partial or altered bundle, serves no half-restored log, and finishes one when run again', async () => {
  const { restore, serve, databaseUrl } = await place();
  expect((await restore('no-content')).stdout).toContain('bundle_partial');
  me.file('broken', saved('backup').replace(/^\{"format".*"revision":3,"stream":"task-default\/busy".*\n/m, ''));
  expect((await restore('broken')).stdout).toContain('bundle_invalid');
  expect((await restore('broken', '--force')).stderr).toContain('do not follow one another');

  const client = new pg.Client({ connectionString: databaseUrl });
  await client.connect();
  expect((await client.query('SELECT FROM runledger.records')).rowCount).toBeGreaterThan(0);
  await client.end();
  await expect(serve()).rejects.toThrow('has not ended');
  expect((await restore('backup')).status).toBe(0);
  expect(await new Api(await serve()).ok('verifyLog', { body: {} })).toMatchObject({ ok: true });
}, 120_000);

it('restores what is left of a backup that was cut short, when forced', async () => {
  const { restore, serve } = await place();
  const backup = saved('backup');
  const whole = backup.slice(0, backup.lastIndexOf('{"format"'));
  me.file('cut', backup.slice(0, whole.length + 50));
  expect((await restore('cut')).stdout).toContain('bundle_invalid');
  expect((await restore('cut', '--force')).status).toBe(0);
  expect(hashesIn(await new Api(await serve()).ok('exportLog'))).toEqual(expect.arrayContaining(hashesIn(whole)));
}, 120_000);
