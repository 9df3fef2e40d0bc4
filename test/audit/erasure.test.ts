import { beforeAll, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { user } from '../cli/testing/cli.js';
import { Api, eventually } from '../support/api.js';
import { createTask, startRun, type Run } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
let api: Api;
let me: ReturnType<typeof user>;

beforeAll(async () => {
  server = await startServer({ env: { RUNLEDGER_LOG_LEVEL: 'trace' } });
  api = new Api(server);
  me = user({ RUNLEDGER_URL: server.url, RUNLEDGER_TOKEN: server.token });
});

async function everyTable() {
  const client = new pg.Client({ connectionString: server.databaseUrl });
  await client.connect();
  const { rows } = await client.query(
    `SELECT query_to_xml(format('SELECT * FROM %I.%I', schemaname, tablename), true, false, '')::text AS text
     FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  await client.end();
  return rows.map(({ text }) => text).join('\n');
}

async function everyReply({ params }: Run) {
  const about = ['getTask', 'listRunEvents', 'getTranscript', 'getCase'] as const;
  const general = ['listTasks', 'listTokens', 'listWebhooks', 'exportLog', 'exportTenant', 'backup'] as const;
  const replies = [await api.call('explainTask', { params, body: {} })];
  for (const name of about) replies.push(await api.call(name, { params }));
  for (const name of general) replies.push(await api.call(name));
  expect(replies.filter(({ code }) => code)).toEqual([]);
  return replies.map(({ text }) => text).join('\n');
}

const erase = async (body: object) => {
  const lines = await api.ok('erase', { body: { reason: 'Asked for', dryRun: false, ...body } });
  return JSON.parse(lines.trim().split('\n').at(-1));
};

it('leaves matching text in no table, export, reply or log line, and changes no answer or proof', async () => {
  const name = 'Quillfeather';
  const run = await startRun(api, { task: await createTask(api, { title: `Call ${name}` }) });
  const say = (seq: number, text: string) => run.event(seq, { itemId: 'i1', payload: { kind: 'agentMessage', text } });
  const tool = { executionId: 'x', name, target: `find ${name}`, status: 'running' };
  const events = [say(1, 'Hello. '), say(2, `Dear ${name}, `), say(3, 'or Quill'), say(4, 'feather.')];
  events.push(run.event(5, { eventType: 'tool.execution.started', payload: { ...tool, name: 'shell' } }));
  await run.append(events);
  const message = { params: run.params, body: { clientRequestId: 'm1', body: `Ask ${name}` } };
  await api.ok('sendMessage', message);
  await run.fail();
  await api.issue('auditor', { name: `Ms ${name}` });
  await api.ok('createWebhook', { body: { url: `https://hooks.invalid/${name}`, tenant: 'empty' } });
  await eventually(async () => expect((await api.call('listTasks')).text).toContain(name));
  const kept = me.file('kept', await me.text('seal'));
  const before = { view: await run.view(), replay: await api.ok('replay'), replies: await everyReply(run) };

  const words = ['erase', '--match', '-', '--reason', 'Request 7', '--json'];
  const dry = JSON.parse((await me.run(words, { input: `${name}\r\n` })).stdout);
  expect(dry).toMatchObject({ dryRun: true, records: 7, permanent: 0, webhooks: [expect.any(String)] });
  expect(await run.view()).toEqual(before.view);
  const done = JSON.parse((await me.run([...words, '--yes'], { input: name })).stdout);
  expect(done).toMatchObject({ dryRun: false, records: 7, webhooks: dry.webhooks });

  expect((await run.append(events)).body.acks.map(({ disposition }) => disposition)).toEqual(
    Array(5).fill('duplicate'),
  );
  expect((await api.ok('sendMessage', message)).duplicate).toBe(true);
  await eventually(async () => expect(await everyTable()).not.toMatch(/quill|feather/i));
  const replies = await everyReply(run);
  expect([/quill|feather/i.test(replies + server.logs()), replies.includes('Hello.')]).toEqual([false, true]);
  expect(await run.view()).toEqual({ ...before.view, title: null, revision: before.view.revision + 1 });
  expect(await api.ok('replay')).toEqual(before.replay);
  expect(await me.json('verify', '--checkpoint', kept)).toMatchObject({ ok: true, withoutContent: 7, unsealed: 0 });
});

describe('the other selectors', () => {
  it('take an event, a run, an author or a task, and the run goes on afterwards', async () => {
    const { id, token } = await api.ok('createToken', { body: { role: 'operator', name: 'Leaver' } });
    const run = await startRun(api);
    await run.append([run.event(1), run.event(2), run.event(3)]);
    const send = (from: Api, clientRequestId: string, headers = {}) =>
      from.ok('sendMessage', { params: run.params, body: { clientRequestId, body: 'Words' }, headers });
    await send(api.as(token), 'm1');
    await send(api, 'm2', { 'runledger-on-behalf-of': 'u7' });
    const { seq } = (await run.records()).find(({ sourceSeq }) => sourceSeq === 2);

    expect((await erase({ run: run.id, seq })).records).toBe(1);
    await run.append([run.event(4), run.event(5)]);
    expect((await run.events()).map(({ sourceSeq }) => sourceSeq)).toEqual([1, 3, 4, 5]);
    expect((await erase({ run: run.id })).records).toBe(4);
    expect((await erase({ author: 'u7' })).records).toBe(1);
    expect((await erase({ author: id })).records).toBe(2);
    expect((await api.ok('listTokens')).items.find((item) => item.id === id).name).toBeNull();
    expect((await erase({ task: run.task })).records).toBe(1);
    expect(await api.ok('verifyTenant', { body: { task: run.task } })).toMatchObject({ ok: true, withoutContent: 8 });
  });

  it('get their turn at a run that never stops writing, and lose none of its events', async () => {
    const run = await startRun(api);
    await run.append(run.event(1));
    let [erased, sent] = [undefined, 1];
    void erase({ run: run.id }).then((totals) => (erased = totals));
    while (!erased) expect((await run.append(run.event(++sent))).status).toBe(200);
    expect(erased.records + (await run.events()).length).toBe(sent);
    expect((await api.ok('verifyTenant', { body: { task: run.task } })).ok).toBe(true);
  });

  it.each([
    [{}, 'invalid_request'],
    [{ task: 'a', run: 'b' }, 'invalid_request'],
    [{ task: 'a', seq: 1 }, 'invalid_request'],
    [{ match: 'ab' }, 'invalid_request'],
    [{ match: 'Jane', reason: 'Jane asked' }, 'invalid_request'],
    [{ task: 'unknown' }, 'task_not_found'],
    [{ run: 'unknown' }, 'run_not_found'],
  ])('refuse %j with %s', async (body, code) => {
    expect((await api.call('erase', { body: { reason: 'Asked for', ...body } })).code).toBe(code);
  });
});

it('expires plain output only once retention is set', async () => {
  const run = await startRun(api);
  await run.append([run.event(1), run.event(2, { eventType: 'turn.started' })]);
  await eventually(async () =>
    expect(Date.now() - Date.parse((await run.records()).at(-1).createdAt)).toBeGreaterThan(100),
  );
  await server.stop();
  const { dataDir, databaseUrl } = server;
  const days = (value: string) =>
    startServer({ dataDir, databaseUrl, env: { RUNLEDGER_OUTPUT_RETENTION_DAYS: value } });
  await expect(days('0')).rejects.toThrow('RUNLEDGER_OUTPUT_RETENTION_DAYS must be');
  const later = run.at(await days('0.000001'));
  await eventually(async () =>
    expect((await later.events()).map(({ eventType }) => eventType)).toEqual(['turn.started']),
  );
});
