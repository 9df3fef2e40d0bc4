import { once } from 'node:events';
import { beforeAll, expect, it } from '@jest/globals';
import { type Outcome, Runledger } from '@runledger/client';
import { collect, until } from '../../libs/client/src/testing/mock-server.js';
import { type Setting, sharedServer, working } from '../cli/testing/ledger.js';
import { startServer } from '../support/server.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer({ policy: { provider: { retryDelayMs: 0 } } })));

const envelopes = async (ledger: Runledger, run: string) =>
  (await collect(ledger.allRunEvents(run, { limit: 1000 }))).flatMap(({ payload }) => payload?.prpEvent ?? []);

const blocker = {
  reasonCode: 'access',
  owner: { kind: 'user', name: 'ops' },
  unblockAction: 'Grant it',
  scope: 'task_wide',
} as const;

it.each<[Partial<Outcome>, string, string]>([
  [{}, 'done', 'completion_claim_policy_accepted'],
  [{ criteria: { tests: 'not_satisfied' } }, 'in_progress', 'completion_evidence_incomplete'],
  [{ disposition: 'needs_review' }, 'in_review', 'actionable_attention_pending'],
  [{ disposition: 'blocked', blocker }, 'blocked', 'task_wide_blocker_bound'],
  [{ disposition: 'yielded' }, 'in_progress', 'live_continuation_registered'],
  [{ disposition: 'yielded', continuation: 'response_wake' }, 'in_progress', 'board_response_waiting'],
])('finishing with %j makes the task %s', async (outcome, expected, reason) => {
  const { ledger } = setting();
  const run = await working(ledger, 'a/b c?', { criteria: ['tests', { id: 'docs', description: 'Written' }] });
  await run.finish({ summary: 'x', ...outcome });
  const { status, runs } = await ledger.getTask('a/b c?');
  expect([status, runs[0].state, runs[0].finalization.reason]).toEqual([expected, 'succeeded', reason]);
});

it('takes up the next attempt of a run that failed before any work', async () => {
  const { ledger } = setting();
  const first = await working(ledger, 't');
  await expect(first.report('run.stop_acknowledged', {})).rejects.toMatchObject({ code: 'stop_not_requested' });
  await first.fail('spawn_failed', { retryable: true, providerWorkStarted: false });

  const second = await ledger.startRun('t', { agent: 'coder' });
  expect(second.start.run).toEqual({ id: first.id, generation: 2, attempt: 2 });
  await second.report('native.process_start_requested', {});
  await second.finish({ summary: 'x' });
  expect((await ledger.getTask('t')).status).toBe('done');
});

it('hears a Stop', async () => {
  const { ledger } = setting();
  await ledger.createTask({ id: 't', title: 'x', assignee: 'coder' });
  const run = await ledger.startRun('t', { agent: 'coder', heartbeatMs: 20 });
  await Promise.all([once(run.signal, 'abort'), ledger.stopTask('t')]);
  expect(run.signal.reason.code).toBe('stop_requested');
  await run.report('run.stop_acknowledged', {});
  expect((await ledger.getTask('t')).runs[0].state).toBe('cancelled');
});

it('lets a new controller claim a run, and fences off the old one', async () => {
  const { ledger } = setting();
  await ledger.createTask({ id: 't', title: 'x', assignee: 'coder' });
  const old = await ledger.startRun('t', { agent: 'coder', heartbeatMs: 20 });
  const fenced = once(old.signal, 'abort');
  const identity = { host: 'h', processPid: 7, processGroupId: 7 };
  await old.report('native.process_start_requested', {});
  await old.report('native.process_identity_recorded', { ...identity, startFingerprint: 'f' });

  const heir = ledger.openReporter(old.id, 1);
  const seen = { previousController: 'absent', runner: 'alive', provider: 'alive' } as const;
  await heir.report('native.restart_observed', { restartKind: 'hard', controllerId: 'heir', host: 'h', ...seen });
  await heir.report('native.local_process_stopped', identity);
  await fenced;
  expect([heir.generation, old.signal.reason.code]).toEqual([2, 'stale_generation']);
});

it("writes with a runner's token alone, and fits whatever the ledger would refuse", async () => {
  const { ledger, server } = setting();
  const run = await working(ledger, 't');
  const runner = new Runledger({ url: server.url, token: run.start.runnerToken });
  const writer = await runner.openWriter(run.events.binding);
  const exact = JSON.parse('{"text":"\\u0000 \\ud800","__proto__":{"a":1}}');
  writer.write('item.delta', exact);
  writer.write('item.delta', { text: 'é'.repeat(2_000_000) }, { itemId: 'i\n'.repeat(200) });
  writer.write('item.delta', JSON.parse(`${'{"a":'.repeat(200)}1${'}'.repeat(200)}`));
  writer.write('item.delta', { growsWhenMasked: Array(50_000).fill({ password: 'x' }) });
  await writer.flush();

  const stored = await envelopes(ledger, run.id);
  expect(stored.map(({ debug }) => debug?.runledgerCut !== undefined)).toEqual([false, true, true, true]);
  expect(Object.entries(stored[0].payload).sort()).toEqual(Object.entries(exact).sort());
});

it('writes and follows every event exactly once through kill -9 of the server', async () => {
  const first = await startServer();
  const ledger = new Runledger(first);
  const run = await working(ledger, 't');
  const numbers = Array.from({ length: 5000 }, (_, at) => at);
  const followed: unknown[] = [];
  const following = (async () => {
    for await (const { content } of ledger.tail({ run: run.id, type: 'item.delta' })) {
      if (followed.push((content as { payload: { at: number } }).payload.at) === numbers.length) break;
    }
  })();

  for (const at of numbers.slice(0, 100)) run.write('item.delta', { at });
  await until(() => followed.length === 100);
  for (const at of numbers.slice(100)) run.write('item.delta', { at });
  await until(() => run.events.pending < 4900);
  await first.kill();
  expect(run.events.pending).toBeGreaterThan(0);
  await Promise.all([run.events.flush(), startServer(first), following]);

  expect((await envelopes(ledger, run.id)).map(({ payload }) => payload.at)).toEqual(numbers);
  expect(followed).toEqual(numbers);
});

it('lets a process end while its run is open', async () => {
  const { me, ledger, tenant } = setting();
  await ledger.createTask({ id: 't', title: 'x', assignee: 'coder' });
  const program = `
    import { Runledger } from 'runledger';
    const ledger = new Runledger({ url: process.env.RUNLEDGER_URL, token: process.env.RUNLEDGER_TOKEN, tenant: '${tenant}' });
    const run = await ledger.startRun('t', { id: 'r', agent: 'coder' });
    run.write('turn.started');`;
  const ended = await me.launch('node', ['--input-type=module', '-e', program], { cwd: process.cwd() }).ended;
  expect(ended).toEqual({ status: 0, stdout: '', stderr: '' });
  expect((await envelopes(ledger, 'r')).map(({ eventType }) => eventType)).toEqual(['turn.started']);
});
