import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { describeConformance, readConformanceFile } from '@runledger/protocol/testing/conformance.js';
import { Api, range, unique } from '../support/api.js';
import { claim, failure, startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
let admin: Api;

beforeAll(async () => {
  server = await startServer({ policy: { provider: { retryDelayMs: 0 } } });
  admin = new Api(server);
});

const committed = (cursor: number) => ({ disposition: 'committed', cursor });
const duplicate = (cursor: number) => ({ disposition: 'duplicate', cursor });
const conflict = { status: 409, code: 'native_event_replay_conflict' };
const mismatch = { status: 409, code: 'native_event_binding_mismatch' };
const changed = { payload: { text: 'changed' } };

/** A run's first record is its start, so the first event has cursor 2. */
async function runWithTwoEvents() {
  const run = await startRun(admin);
  const { body } = await run.append([run.event(1), run.event(2)]);
  expect(body).toEqual({ acks: [committed(2), committed(3)], highestContiguousSourceSeq: 2 });
  return run;
}

async function expectTheTable(run) {
  const before = await run.records();
  expect((await run.append(run.event(1))).body).toEqual({ acks: [duplicate(2)], highestContiguousSourceSeq: 2 });
  expect(await run.append(run.event(2, changed))).toMatchObject(conflict);
  expect(await run.append(run.event(2, { sourceEventId: 'another' }))).toMatchObject(conflict);
  expect(await run.append(run.event(3, { sourceEventId: run.event(1).sourceEventId }))).toMatchObject(conflict);
  expect(await run.append(run.event(4))).toMatchObject({
    status: 409,
    body: { code: 'native_event_source_gap', expectedSourceSeq: 3 },
  });
  expect(await run.append(run.event(3, { normalizedSessionId: 's2' }))).toMatchObject(mismatch);
  expect(await run.records()).toEqual(before);
  expect((await run.append([run.event(2), run.event(3)])).body.acks).toEqual([
    duplicate(3),
    committed(before.length + 1),
  ]);
}

describe('the deduplication table', () => {
  it('holds for a running run', async () => expectTheTable(await runWithTwoEvents()));

  it('holds after the run has ended', async () => {
    const run = await runWithTwoEvents();
    await run.fail();
    await expectTheTable(run);
  });

  it('holds after a restart', async () => {
    const run = await runWithTwoEvents();
    const free = await startRun(admin);
    await free.append(range(3, 1).map((seq) => free.event(seq, { sourceEventId: `free-${seq}` })));
    await server.kill();
    server = await startServer({ databaseUrl: server.databaseUrl, dataDir: server.dataDir });
    admin = new Api(server);
    await expectTheTable(run.at(server));
    expect(await free.at(server).append(free.event(4, { sourceEventId: 'free-2' }))).toMatchObject(conflict);
  });

  it('compares the event id alone after an erasure, and brings nothing back', async () => {
    const run = await runWithTwoEvents();
    await admin.ok('erase', { body: { run: run.id, reason: 'Asked to', dryRun: false } });
    expect((await run.append([run.event(1), run.event(2, changed)])).body.acks).toEqual([duplicate(2), duplicate(3)]);
    expect(await run.append(run.event(2, { sourceEventId: 'another' }))).toMatchObject(conflict);
    expect(await run.append(run.event(3, { sourceEventId: run.event(1).sourceEventId }))).toMatchObject(conflict);
    expect((await run.append(run.event(4))).body.expectedSourceSeq).toBe(3);
    expect((await run.append(run.event(3))).body.acks).toEqual([committed(4)]);
    expect(await run.events()).toEqual([run.event(3)]);
  });

  it('compares every event of a long resend', async () => {
    const run = await startRun(admin);
    const events = range(40, 1).map((seq) => run.event(seq, { payload: { text: 'x'.repeat(50_000) } }));
    await run.append(events);
    expect((await run.append(events)).body.acks).toEqual(range(40, 2).map(duplicate));
    expect(await run.append(events.with(37, run.event(38)))).toMatchObject({ ...conflict, body: { index: 37 } });
  });

  it('takes a resend with other key order and white space for the same event', async () => {
    const run = await runWithTwoEvents();
    const reordered = Object.fromEntries(Object.entries(run.event(2)).reverse());
    expect((await run.appendRaw(JSON.stringify(reordered, null, 2))).body.acks).toEqual([duplicate(3)]);
  });

  it('applies within one request', async () => {
    const run = await startRun(admin);
    expect(await run.append([run.event(1), run.event(1, changed)])).toMatchObject({ ...conflict, body: { index: 1 } });
    const twice = [1, 2].map((seq) => run.event(seq, { sourceEventId: 'same' }));
    expect(await run.append(twice)).toMatchObject({ ...conflict, body: { index: 1 } });
    expect((await run.append([run.event(1), run.event(1)])).body.acks).toEqual([committed(2), duplicate(2)]);
  });

  it('starts a source at 1, unless it opens with run.attached', async () => {
    const run = await startRun(admin);
    expect((await run.append(run.event(6))).body.expectedSourceSeq).toBe(1);
    const warm = [run.event(6, { eventType: 'run.attached' }), run.event(7)];
    expect((await run.append(warm)).body).toEqual({
      acks: [committed(2), committed(3)],
      highestContiguousSourceSeq: 7,
    });
    expect((await run.append(run.event(5))).body.expectedSourceSeq).toBe(8);
    expect((await run.append(run.event(20, { eventType: 'run.attached' }))).body.expectedSourceSeq).toBe(8);
  });

  it('holds for facts, and answers a resend with the decisions of the first time', async () => {
    const run = await startRun(admin);
    const failed = run.fact(1, 'run.failed', failure);
    expect((await run.report({ ...failed, sourceSeq: 2 })).body.expectedSourceSeq).toBe(1);
    const first = await run.report(failed);
    expect(first.body.acks).toEqual([committed(2)]);
    expect(first.body.decisions).not.toEqual([]);
    expect((await run.report(failed)).body).toEqual({ acks: [duplicate(2)], decisions: first.body.decisions });
    expect(await run.report(run.fact(1, 'run.failed', { ...failure, code: 'other' }))).toMatchObject(conflict);
  });

  it('leaves the number of a refused fact free', async () => {
    const run = await startRun(admin);
    expect((await run.report(run.fact(1, 'run.stop_acknowledged'))).code).toBe('stop_not_requested');
    expect((await run.report(run.fact(1, 'native.controller_released'))).body.acks).toEqual([committed(2)]);
  });
});

describe('bindings', () => {
  it.each(['runId', 'normalizedSessionId', 'sourceInstanceId'])('refuse another %s, and name it', async (field) => {
    const run = await startRun(admin);
    const reply = await run.append(run.event(1, { [field]: 'other' }));
    expect(reply).toMatchObject({ ...mismatch, body: { detail: expect.stringContaining(field) } });
  });

  it("number the control plane's source apart from the runner's", async () => {
    const run = await runWithTwoEvents();
    const control = run.event(1, { sourceKind: 'control_plane', sourceEventId: 'control-1' });
    expect(await run.append(control, admin)).toMatchObject(mismatch);
    const { body } = await run.append({ ...control, sourceInstanceId: 'r1:control' }, admin);
    expect(body).toEqual({ acks: [committed(4)], highestContiguousSourceSeq: 1 });
  });

  it("give each attempt its own source and token, and still take the last one's late events", async () => {
    const run = await startRun(admin);
    await run.fail(1, { retryable: true });
    const next = await startRun(admin, { task: run.task, id: run.id, sourceInstanceId: 'r2' });
    const event = run.event(1, { sourceInstanceId: 'r2', sourceEventId: 'second-1' });
    expect(await run.append(event)).toMatchObject(mismatch);
    expect(await next.append(run.event(1))).toMatchObject(mismatch);
    expect([(await next.append(event)).status, (await run.append(run.event(1))).status]).toEqual([200, 200]);
  });

  it('keep a run id to one task', async () => {
    const run = await startRun(admin);
    const { id: task } = await admin.ok('createTask', { body: { title: 'Other', assignee: 'coder' } });
    expect((await admin.call('startRun', { params: { task }, body: claim(run.id) })).code).toBe('run_id_conflict');
  });

  it("never take a runner's event for the fact or decision of the same name", async () => {
    const run = await startRun(admin);
    const names = ['run.failed', 'run.stop_acknowledged', 'task.paused', 'content.erased'];
    const events = names.map((eventType, index) => run.event(index + 1, { eventType, payload: failure }));
    expect((await run.append(events)).status).toBe(200);
    expect(await run.view()).toMatchObject({ status: 'in_progress', runs: [{ state: 'running' }] });
  });
});

describe('a request commits whole or not at all', () => {
  it.each([
    ['native_event_schema_invalid', { priority: 7 }],
    ['native_event_source_gap', { sourceSeq: 9 }],
    ['native_event_replay_conflict', { sourceSeq: 1 }],
    ['native_event_binding_mismatch', { runId: 'other' }],
  ])('with %s', async (code, fault) => {
    const run = await runWithTwoEvents();
    const events = [run.event(3), run.event(4, { eventType: 'turn.started' }), run.event(5, fault)];
    const ndjson = `\ufeff${events.map((event) => JSON.stringify(event)).join('\r\n\r\n')}\r\n`;
    expect((await run.appendRaw(ndjson)).body).toMatchObject({ code, index: 2, line: 5 });
    expect(await run.events()).toEqual([run.event(1), run.event(2)]);
    expect((await run.append(events.slice(0, 2))).body.acks).toEqual([committed(4), committed(5)]);
  });

  it('with a fact that the rules refuse', async () => {
    const run = await startRun(admin);
    const facts = [run.fact(1, 'run.failed', failure), run.fact(2, 'native.process_start_requested')];
    expect((await run.report(facts)).body).toMatchObject({ code: 'run_ended', index: 1 });
    expect(await run.view()).toMatchObject({ runs: [{ state: 'running' }] });
  });

  it('but records a refused dispatch, without the facts before it', async () => {
    const run = await startRun(admin);
    await admin.ok('editTask', { params: run.params, body: { assignee: 'someone else' } });
    const facts = [run.fact(1, 'native.controller_released'), run.fact(2, 'native.process_start_requested')];
    expect((await run.report(facts)).code).toBe('task_reassigned');
    const types = (await run.records()).map(({ eventType }) => eventType);
    expect(types).toContain('run.dispatch_refused');
    expect(types).not.toContain('native.controller_released');
  });
});

describe('content', () => {
  it('reads back exactly, with NUL, lone surrogates and __proto__ keys', async () => {
    const run = await startRun(admin);
    const payload = String.raw`{"__proto__":{"admin":true},"a\u0000":"\u0000","constructor":"\\u0000","\udc00":"x\ud83d"}`;
    const raw = JSON.stringify(run.event(1, { payload: 'PAYLOAD' })).replace('"PAYLOAD"', payload);
    await run.appendRaw(raw);
    expect((await admin.call('listRunEvents', { params: run.params })).text).toContain(`"payload":${payload}`);
    expect((await run.appendRaw(raw)).body.acks).toEqual([duplicate(2)]);
    expect(await run.appendRaw(raw.replace('true', 'false'))).toMatchObject(conflict);

    const title = 'NUL \0 and half \ud83d';
    expect((await admin.ok('createTask', { body: { title } })).title).toBe(title);
  });

  it('is masked before it is digested, and a resend is still a duplicate', async () => {
    const run = await startRun(admin);
    const key = `ghp_${'a1'.repeat(18)}`;
    const payload = { text: `push with ${key} as ${server.token}`, password: 'hunter2', totalTokens: 12, v: '1.2.3' };
    await run.append(run.event(1, { payload }));
    const [, record] = await run.records();
    const masked = { ...payload, text: 'push with [REDACTED] as [REDACTED]', password: '[REDACTED]' };
    expect(record.payload.prpEvent).toEqual(run.event(1, { payload: masked }));
    const digest = createHash('sha256').update(JSON.stringify(record.payload.prpEvent)).digest('hex');
    expect(record.sourcePayloadSha256).toBe(digest);
    expect((await run.append(run.event(1, { payload }))).body.acks).toEqual([duplicate(2)]);
  });

  it("is masked in people's text too", async () => {
    const said = `use sk-ant-${'x'.repeat(30)}`;
    const { id: task } = await admin.ok('createTask', { body: { title: said, description: said, assignee: 'coder' } });
    await admin.ok('sendMessage', { params: { task }, body: { clientRequestId: 'm1', body: said } });
    expect(await admin.ok('startRun', { params: { task }, body: claim(unique('run')) })).toMatchObject({
      task: { title: 'use [REDACTED]', description: 'use [REDACTED]' },
      messages: [{ body: 'use [REDACTED]' }],
    });
  });

  it('has no field in a fact for a ticket, a command line or stderr', async () => {
    const run = await startRun(admin);
    const reply = await run.report(run.fact(1, 'run.failed', { ...failure, stderr: 'text' }));
    expect(reply).toMatchObject({ status: 400, body: { detail: expect.stringContaining('stderr') } });
  });
});

describeConformance("Paperclip's digest vectors", () => {
  it('all match once stored', async () => {
    const { vectors } = JSON.parse(readConformanceFile('paperclip/digest-vectors.json'));
    const digests = [];
    for (const { inputJson } of vectors) {
      const run = await startRun(await admin.issue('controller', { tenant: unique('tenant') }), { id: 'run1' });
      await run.appendRaw(inputJson);
      digests.push((await run.records())[1]?.sourcePayloadSha256);
    }
    expect(digests).toHaveLength(18);
    expect(digests).toEqual(vectors.map(({ sha256 }) => sha256));
  });
});
