import { beforeAll, describe, expect, it } from '@jest/globals';
import { Api, eventually, range, unique } from '../support/api.js';
import { claim, createTask, Run, startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';

let apis: Api[];

beforeAll(async () => {
  const first = await startServer();
  const second = await startServer({ databaseUrl: first.databaseUrl });
  apis = [new Api(first), new Api(first).at(second)];
});

/** Sends twenty requests at once, in turn to each process. */
const twenty = <Reply>(send: (api: Api, index: number) => Promise<Reply>) =>
  Promise.all(range(20).map((index) => send(apis[index % 2], index)));

function tally(values: unknown[]) {
  const counts = {};
  for (const value of values) counts[String(value)] = (counts[String(value)] ?? 0) + 1;
  return counts;
}

describe('two processes on one log', () => {
  it.each([null, 'a workspace'])('give one run for 20 starts (workspace: %s)', async (workspace) => {
    const params = { task: await createTask(apis[0], { workspace }) };
    const replies = await twenty((api) => api.call('startRun', { params, body: claim(unique('run')) }));
    expect(tally(replies.map(({ status, code }) => code ?? status))).toEqual({ 201: 1, run_active: 19 });
    expect((await apis[1].ok('getTask', { params })).runs).toHaveLength(1);
  });

  it('give the same run for 20 copies of one start', async () => {
    const request = { params: { task: await createTask(apis[0]) }, body: claim(unique('run')) };
    const replies = await twenty((api) => api.ok('startRun', request));
    expect(replies.map(({ run }) => run)).toEqual(
      range(20).map(() => ({ id: request.body.id, generation: 1, attempt: 1 })),
    );
  });

  it('give one run id to one of 20 tasks', async () => {
    const tasks = await twenty((api) => createTask(api));
    const body = claim(unique('run'));
    const replies = await twenty((api, index) => api.call('startRun', { params: { task: tasks[index] }, body }));
    expect(tally(replies.map(({ status, code }) => code ?? status))).toEqual({ 201: 1, run_id_conflict: 19 });
  });

  it('admit one Retry for 20 clicks', async () => {
    const run = await startRun(apis[0]);
    await run.fail();
    const request = { params: run.params, body: { observedRunId: run.id } };
    const receipts = await twenty((api, index) =>
      api.ok('retryTask', { ...request, headers: { 'idempotency-key': `click-${index}` } }),
    );
    expect(tally(receipts.map(({ coalesced }) => coalesced))).toEqual({ false: 1, true: 19 });
    expect(tally((await run.records()).map(({ eventType }) => eventType))['retry.admitted']).toBe(1);
  });

  it('record one message for 20 copies', async () => {
    const request = { params: { task: await createTask(apis[0]) }, body: { clientRequestId: 'm1', body: 'hello' } };
    const replies = await twenty((api) => api.ok('sendMessage', request));
    expect(tally(replies.map(({ duplicate }) => duplicate))).toEqual({ false: 1, true: 19 });
  });

  it('let one of 20 recovery claims win, and fence the old controller', async () => {
    const run = await startRun(apis[0]);
    const identity = { host: 'h1', processPid: 7, processGroupId: 7, startFingerprint: 'f1' };
    await run.report([
      run.fact(1, 'native.process_start_requested'),
      run.fact(2, 'native.process_identity_recorded', identity),
    ]);
    const seen = { restartKind: 'hard', host: 'h1', previousController: 'absent', runner: 'alive', provider: 'alive' };
    const replies = await twenty((api, index) => {
      const controllerId = `heir-${index}`;
      return run
        .at(api)
        .report(run.fact(1, 'native.restart_observed', { ...seen, controllerId }, { sourceInstanceId: controllerId }));
    });
    const outcomes = replies.map(({ code, body }) => code ?? body.decisions[0].data.runnerDisposition);
    expect(tally(outcomes)).toEqual({ reattach_existing_runner: 1, stale_generation: 19 });
    expect((await run.view()).runs).toMatchObject([{ generation: 2 }]);
    expect((await run.report(run.fact(3, 'native.controller_released'))).code).toBe('stale_generation');
  });

  it('never let two tasks hold one workspace', async () => {
    const workspace = unique('workspace');
    const tail = await apis[0].tail({ query: { output: false } });
    const tasks = await twenty((api) => createTask(api, { workspace }));
    await twenty(async (api, index) => {
      const id = unique('run');
      const { runnerToken } = await eventually(() =>
        api.ok('startRun', { params: { task: tasks[index] }, body: claim(id) }),
      );
      await new Run(tasks[index], id, api, api.as(runnerToken)).fail();
    });
    const turns = () =>
      tail.records.filter(({ type, taskId }) => tasks.includes(taskId) && ['run.started', 'run.failed'].includes(type));
    await eventually(() => expect(turns()).toHaveLength(40));
    tail.close();
    const holders = turns().filter(({ type }) => type === 'run.started');
    expect(turns().map(({ type, taskId }) => [type, taskId])).toEqual(
      holders.flatMap(({ taskId }) => [
        ['run.started', taskId],
        ['run.failed', taskId],
      ]),
    );
  });

  it('never lose, double or reorder the events of one run, and a follower misses none', async () => {
    const run = await startRun(apis[0]);
    const tails = [await apis[0].tail({ query: { run: run.id } }), await apis[1].tail()];
    const events = range(120, 1).map((seq) => run.event(seq, { sourceEventId: `free-${seq}` }));
    const acks = [];
    // Every writer sends every event, in batches of its own size, so that requests overlap in every way.
    const write = async (size: number) => {
      for (let start = 0; start < events.length; start += size) {
        const { body } = await run.at(apis[(size + start / size) % 2]).append(events.slice(start, start + size));
        acks.push(...body.acks.map((ack, index) => ({ ...ack, sourceSeq: start + index + 1 })));
      }
    };
    await Promise.all([1, 2, 3, 4, 5, 7].map(write));

    expect(await run.events()).toEqual(events);
    expect(acks.filter(({ cursor, sourceSeq }) => cursor !== sourceSeq + 1)).toEqual([]);
    const cursors = acks.filter(({ disposition }) => disposition === 'committed').map(({ cursor }) => cursor);
    expect(cursors.sort((a, b) => a - b)).toEqual(range(120, 2));
    for (const tail of tails) {
      const followed = () => tail.records.filter(({ type }) => type === 'item.delta').map(({ content }) => content);
      await eventually(() => expect(followed()).toEqual(events));
      tail.close();
    }
  });

  it('never answer from a cache that the other has outdated', async () => {
    const run = await startRun(apis[0]);
    await run.append(run.event(1));
    await run.at(apis[1]).append(run.event(2));
    expect((await run.append(run.event(3))).status).toBe(200);
    await run.at(apis[1]).fail();
    expect((await run.view()).status).toBe('blocked');
  });

  it("accept each other's new tokens at once, and learn of a revocation", async () => {
    const { id, token } = await apis[0].ok('createToken', { body: { role: 'auditor', name: 'Auditor' } });
    await apis[1].as(token).ok('getRules');
    await apis[0].ok('revokeToken', { params: { token: id } });
    await eventually(async () => expect((await apis[1].as(token).call('getRules')).code).toBe('token_revoked'));
  });
});
