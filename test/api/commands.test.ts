import { beforeAll, describe, expect, it } from '@jest/globals';
import { Api, eventually, range, unique } from '../support/api.js';
import { claim, createTask, startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';

let admin: Api;

beforeAll(async () => {
  admin = new Api(await startServer());
});

const keyed = (key: string) => ({ 'idempotency-key': key });

describe('a repeated command', () => {
  it('creates one task, by id or by key', async () => {
    const body = { id: unique('task'), title: 'Once' };
    const first = await admin.ok('createTask', { body });
    expect(await admin.ok('createTask', { body })).toEqual(first);
    expect((await admin.call('createTask', { body: { ...body, title: 'Twice' } })).code).toBe('task_exists');

    const create = (key: string) => admin.ok('createTask', { body: { title: 'Keyed' }, headers: keyed(key) });
    const ids = [(await create('a')).id, (await create('a')).id, (await create('b')).id];
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2]);
  });

  it('sends one message, and refuses other text under its id', async () => {
    const params = { task: await createTask(admin) };
    const send = (body: string) => admin.call('sendMessage', { params, body: { clientRequestId: 'm1', body } });
    const { messageId } = (await send('hello')).body;
    expect((await send('hello')).body).toEqual({ messageId, duplicate: true });
    expect((await send('goodbye')).code).toBe('idempotency_conflict');
    expect((await admin.ok('getTask', { params })).pendingMessages).toBe(1);
  });

  it('does not undo what happened since', async () => {
    const params = { task: await createTask(admin) };
    const edit = (assignee: string, key: string) =>
      admin.call('editTask', { params, body: { assignee }, headers: keyed(key) });
    await edit('first', 'e1');
    await edit('second', 'e2');
    expect((await edit('first', 'e1')).body.assignee).toBe('second');
    expect((await edit('third', 'e1')).code).toBe('idempotency_conflict');

    await admin.ok('pauseTask', { params, headers: keyed('p1') });
    const resumed = await admin.ok('resumeTask', { params });
    expect(await admin.ok('pauseTask', { params, headers: keyed('p1') })).toEqual(resumed);
  });

  it("gets a Retry's first answer, whether a receipt or a refusal", async () => {
    const run = await startRun(admin);
    const retry = (key: string) =>
      admin.call('retryTask', { params: run.params, body: { observedRunId: run.id }, headers: keyed(key) });
    expect((await retry('early')).code).toBe('run_active');
    await run.fail();
    expect((await retry('early')).code).toBe('run_active');
    const { body: receipt } = await retry('late');
    expect(receipt).toMatchObject({ strategy: 'fresh_session', coalesced: false });
    await startRun(admin, { task: run.task });
    expect((await retry('late')).body).toEqual(receipt);
    expect((await retry('new')).code).toBe('stale_run');
  });

  it('starts one run, with the same briefing', async () => {
    const request = { params: { task: await createTask(admin) }, body: claim(unique('run')) };
    const first = await admin.ok('startRun', request);
    await admin.ok('sendMessage', { params: request.params, body: { clientRequestId: 'm1', body: 'later' } });
    expect(await admin.ok('startRun', request)).toEqual(first);
    const other = { ...request, body: { ...request.body, sessionId: 's2' } };
    expect((await admin.call('startRun', other)).code).toBe('run_id_conflict');
  });
});

describe('a heartbeat', () => {
  it('waits for a Stop', async () => {
    const { params } = await startRun(admin);
    const waiting = admin.ok('heartbeat', { params, body: { generation: 1, waitMs: 60_000 } });
    expect(await admin.ok('heartbeat', { params, body: { generation: 1, waitMs: 50 } })).toMatchObject({
      live: true,
      stop: null,
    });
    await admin.ok('stopTask', { params });
    expect((await waiting).stop).toMatchObject({ pausedBy: null });
  });

  it("carries a person's answer to the agent's question", async () => {
    const run = await startRun(admin);
    const request = { requestId: 'q1', type: 'input', prompt: 'Which branch?' };
    await run.append(run.event(1, { eventType: 'runtime_request.created', payload: { request } }));
    expect((await run.view()).requests).toMatchObject([{ id: 'q1', kind: 'question', prompt: 'Which branch?' }]);
    const waiting = admin.ok('heartbeat', { params: run.params, body: { generation: 1, waitMs: 60_000 } });
    await admin.ok('answerRequest', { params: { task: run.task, request: 'q1' }, body: { answer: 'main' } });
    expect((await waiting).answers).toMatchObject([{ requestId: 'q1', body: 'main' }]);
  });
});

describe('the tail', () => {
  const revisions = (tail) => tail.records.map(({ revision }) => revision);

  it.each(['task', 'tenant'])('of a %s resumes after its Last-Event-ID, with no gap or repeat', async (scope) => {
    const api = await admin.issue('controller', { tenant: unique('tenant') });
    const run = await startRun(api);
    await run.append(range(5, 1).map((seq) => run.event(seq)));
    const query = scope === 'task' ? { task: run.task } : { after: 'start' };
    const first = await api.tail({ query });
    const { revision } = await run.view();
    await eventually(() => expect(revisions(first)).toEqual(range(revision, 1)));
    first.close();

    await run.append(run.event(6));
    await startRun(admin);
    const second = await api.tail({ query, headers: { 'last-event-id': first.records[3].position } });
    await run.append(run.event(7));
    await eventually(() => expect(revisions(second)).toEqual(range(revision - 2, 5)));
    expect(second.records.at(-1)).toMatchObject({ taskId: run.task, runId: run.id, content: run.event(7) });
    second.close();
  });

  it('starts from now, and leaves out what is filtered', async () => {
    const run = await startRun(admin);
    await run.append(run.event(1, { eventType: 'turn.started' }));
    const tail = await admin.tail({ query: { output: false } });
    await run.append([run.event(2), run.event(3, { eventType: 'turn.started' })]);
    await eventually(() => expect(tail.records.map(({ content }) => content.sourceSeq)).toEqual([3]));
    tail.close();
  });

  it('refuses a position that this log never gave', async () => {
    expect((await admin.call('tail', { headers: { 'last-event-id': 'nonsense' } })).status).toBe(400);
  });
});

describe('a page of events', () => {
  it("holds one run's records, after afterSeq and up to limit", async () => {
    const run = await startRun(admin);
    for (const seq of range(4, 1)) {
      await run.append(run.event(seq));
      await admin.ok('sendMessage', { params: run.params, body: { clientRequestId: `m${seq}`, body: 'between' } });
    }
    const page = await admin.ok('listRunEvents', { params: run.params, query: { afterSeq: 2, limit: 2 } });
    expect(page.map(({ seq, sourceSeq }) => [seq, sourceSeq])).toEqual([
      [3, 2],
      [4, 3],
    ]);
  });
});

describe('an id', () => {
  it.each(['a/b?c#d %25', "'; DROP TABLE records; --", '__proto__', 'é'.repeat(240), '😀'.repeat(120)])(
    'can be any text (%#)',
    async (id) => {
      const api = await admin.issue('controller', { tenant: id });
      const run = await startRun(api, { task: await createTask(api, { id, workspace: id }), id });
      expect((await run.append(run.event(1, { sourceEventId: id }))).status).toBe(200);
      const view = await admin.ok('getTask', {
        params: run.params,
        headers: { 'runledger-tenant': encodeURIComponent(id) },
      });
      expect(view).toMatchObject({ id, workspace: id, runs: [{ id }] });
    },
  );
});
