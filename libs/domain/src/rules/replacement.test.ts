import { describe, expect, it } from '@jest/globals';
import {
  ask,
  assign,
  attest,
  awaitsReply,
  begin,
  blocked,
  cancels,
  crashed,
  dependency,
  dependsOn,
  effect,
  event,
  fail,
  finish,
  given,
  inheritCheckpoint,
  inventory,
  message,
  output,
  policy,
  processStopped,
  receipt,
  requestProcess,
  restart,
  result,
  retry,
  running,
  seconds,
  setStatus,
  start,
  starts,
  stop,
  task,
  terminal,
  timer,
  wait,
  working,
  type Step,
} from '../testing/index.js';

const failed = [processStopped(), fail()];
const textOnly = [running, failed];
const finishCall = { id: 'call-1', tool: 'paperclip_finish' };
const called = [begin('call-1', 'paperclip_finish'), receipt('call-1', 'paperclip_finish')];
const replaces = [
  'native.stopped_text_turn_verified: replacement_verified',
  'status todo: replacement_verified',
  'task.run_scheduled in 30s: replacement_verified',
];

describe('verified replacement', () => {
  it('verifies the turn, lifts the block and schedules a successor, in one append', () => {
    const scene = given(running, called, failed)
      .when(inventory({ calls: [finishCall] }))
      .expect(...replaces);
    expect(scene.decided('native.stopped_text_turn_verified')).toEqual({
      processPid: 100,
      providerPid: 102,
      providerSessionId: 'thread-1',
      providerTurnId: 'turn-1',
      stateDigest: 'digest-1',
      completedTaskControlCallIds: ['call-1'],
    });
    expect(scene.decided('task.run_scheduled')).toEqual({
      dueAt: seconds(30),
      predecessorRunId: 'r1',
      attemptsUsed: 1,
    });
  });

  it('starts the successor in a fresh session, with the count of attempts', () => {
    given(crashed, inventory())
      .shows({ presentation: 'retry_scheduled: replacement_verified', resume: 'not from r1: source_replaced' })
      .when(start('r2'))
      .refuses('not_due')
      .given(wait(30), start('r2'))
      .shows({ attempts: [1, 2], stopBasis: 'proved' });
  });

  it('ends a chain of successors when the attempts are used up', () => {
    const replaced = (id: string) => [inventory(), wait(30), working(id), failed];
    given(textOnly, replaced('r2'), replaced('r3'))
      .when(inventory())
      .expect('run.replacement_refused: native_session_retry_exhausted');
  });

  it.each(['paperclip_finish', 'paperclip_block', 'runledger_finish', 'runledger_block'])(
    'allows a call of %s',
    (tool) => {
      given(running, begin('call-1', tool), receipt('call-1', tool), failed)
        .when(inventory({ calls: [{ id: 'call-1', tool }] }))
        .expect(...replaces);
    },
  );

  it('allows several completion calls, each with its own receipt', () => {
    const calls = [finishCall, { id: 'call-2', tool: 'paperclip_block' }];
    given(running, called, begin('call-2', 'paperclip_block'), receipt('call-2', 'paperclip_block'), failed)
      .when(inventory({ calls }))
      .expect(...replaces);
  });

  it('trusts the session that the runner named over the one in an inherited checkpoint', () => {
    const named = event({ signal: 'session', providerSessionId: 'thread-1' });
    given(running, inheritCheckpoint({ providerSessionId: 'thread-0' }), named, failed)
      .when(inventory())
      .expect(...replaces);
  });

  it('is not misled by a session or turn that is named late', () => {
    const late = [event({ signal: 'session', providerSessionId: 'x' }), event({ signal: 'turn_started', turnId: 'x' })];
    given(textOnly, late)
      .when(inventory())
      .expect(...replaces);
  });

  const permanent = { code: 'native_provider_model_rejected' };
  const otherSession = event({ signal: 'session', providerSessionId: 'thread-2' });
  const finishBegun = begin('call-1', 'paperclip_finish');
  const listed = inventory({ calls: [finishCall] });

  it.each<[string, string, Step, Step?]>([
    ['the run is remote', 'replacement_not_local', [task(), working('r1', { placement: 'remote' }), failed]],
    ['the run is legacy', 'replacement_not_local', [task(), working('r1', { mode: 'legacy' }), failed]],
    ['the run is live', 'replacement_run_not_failed', [running, processStopped()]],
    ['the run was stopped', 'replacement_run_not_failed', [running, stop(), failed]],
    ['the code is permanent', 'replacement_permanent_failure', [running, processStopped(), fail(permanent)]],
    ['a result is saved', 'replacement_result_saved', [running, result(), processStopped(), terminal('failed')]],
    ['it was already replaced', 'replacement_successor_exists', [textOnly, inventory()]],
    ['no attempt is left', 'native_session_retry_exhausted', [policy({ provider: { maxAttempts: 1 } }), textOnly]],
    ['the driver is not in the policy', 'replacement_driver_not_allowed', textOnly, inventory({ driver: 'other' })],
    ['there is no stop proof', 'process_stop_unproven', [running, fail()]],
    ['the stop is only attested', 'process_stop_unproven', [running, attest()]],
    ['the retained state changed', 'replacement_state_changed', textOnly, inventory({ stateDigest: 'digest-2' })],
    ['the stop proof saw no state', 'replacement_state_changed', [running, restart()]],
    ['the inventory is incomplete', 'inventory_incomplete', textOnly, inventory({ complete: false })],
    ['a tool ran, receipt or not', 'turn_has_actions', [running, begin(), receipt(), failed]],
    ['a tool began', 'turn_has_actions', [running, begin(), failed]],
    ['an effect was reported', 'turn_has_actions', [running, effect, failed]],
    ['a receipt has no call', 'turn_has_actions', [running, receipt('call-1', 'paperclip_finish'), failed]],
    ['a completion call has no receipt', 'turn_has_actions', [running, finishBegun, failed], listed],
    ['a completion call has two receipts', 'turn_has_actions', [running, called, receipt(), failed], listed],
    ['the inventory names another driver', 'inventory_mismatch', crashed, inventory({ driver: 'claude' })],
    ["it differs from the checkpoint's session", 'inventory_mismatch', crashed, inventory({ providerSessionId: 'x' })],
    ["it differs from the runner's session", 'inventory_mismatch', [running, otherSession, failed]],
    ['it names another turn', 'inventory_mismatch', textOnly, inventory({ providerTurnId: 'turn-2' })],
    ['it lists a call that the log lacks', 'inventory_mismatch', textOnly, listed],
    ['it leaves out a logged call', 'inventory_mismatch', [running, called, failed]],
    ['a request is open', 'governed_gate_pending', [running, ask(), failed]],
    ['the assignee changed', 'task_reassigned', [textOnly, assign('writer')]],
    ['no automatic run is left', 'automatic_runs_exhausted', [policy({ task: { maxAutomaticRuns: 0 } }), textOnly]],
  ])('is refused when %s', (_, reason, history, report = inventory()) => {
    given(history).when(report).expect(`run.replacement_refused: ${reason}`);
  });

  it.each([
    ['names another tool for a call', [finishCall, { id: 'call-2', tool: 'shell' }]],
    ['adds a call', [finishCall, { ...finishCall, id: 'call-2' }, { ...finishCall, id: 'call-3' }]],
    ['leaves out one of two calls', [finishCall]],
  ])('is refused when the inventory %s', (_, calls) => {
    given(running, called, begin('call-2', 'paperclip_finish'), receipt('call-2'), failed)
      .when(inventory({ calls }))
      .expect('run.replacement_refused: inventory_mismatch');
  });
});

describe("the receipt of a failure's block", () => {
  const staysBlocked = (history: Step, reason: string, report = inventory()) =>
    given(history).when(report).expect(`run.replacement_refused: ${reason}`).shows({ status: 'blocked' });

  it('does not cover a block that was there before the failure', () => {
    staysBlocked([running, setStatus('blocked'), failed], 'block_receipt_void');
  });

  it("does not cover another run's block", () => {
    const later = [textOnly, retry(), working('r2'), failed];
    staysBlocked(later, 'replacement_successor_exists', inventory({}, { runId: 'r1' }));
  });

  it('does not cover a block with another cause', () => {
    staysBlocked([running, processStopped(), finish(blocked)], 'replacement_run_not_failed');
  });

  it('is void once a person blocks the task again', () => {
    staysBlocked([textOnly, setStatus('blocked')], 'block_receipt_void');
  });

  it('is void once the dependencies are edited, even if they are done', () => {
    staysBlocked([textOnly, dependsOn('done')], 'block_receipt_void');
  });

  it('does not lift the block while a dependency is open', () => {
    staysBlocked([running, dependsOn('open'), failed], 'dependencies_blocked');
  });

  it('is spent by an admitted Retry', () => {
    given(textOnly, retry()).when(inventory()).expect('run.replacement_refused: block_receipt_void');
  });

  it('survives a queued message, which rides with the one successor', () => {
    given(textOnly, message())
      .when(inventory())
      .expect(...replaces)
      .given(working('r2'), finish(awaitsReply), wait(30))
      .shows({ pendingMessages: 0, attempts: [1, 1] })
      .when(start('r3'))
      .refuses('nothing_owed');
  });
});

describe('a scheduled successor', () => {
  const scheduled = [textOnly, inventory(), wait(30)];

  it.each<[string, Step, 'task_blocked' | 'dependencies_blocked']>([
    ["a person's block", setStatus('blocked'), 'task_blocked'],
    ['a new dependency', dependsOn('open'), 'dependencies_blocked'],
  ])('is held by %s that arrives before its claim, or between its claim and its dispatch', (_, step, reason) => {
    given(scheduled, step).when(start('r2')).refuses(reason);
    const scene = given(scheduled, start('r2'), step)
      .when(requestProcess)
      .shows({ runs: ['r1 failed', 'r2 cancelled'] });
    expect(scene.outcome.refusal?.reason).toBe(reason);
  });

  it('is taken back when an action shows up late', () => {
    given(scheduled).when(effect).expect('status blocked: late_evidence').when(start('r2')).refuses('task_blocked');
  });

  it('is taken back even after its claim', () => {
    given(scheduled, start('r2'), event({ signal: 'effect' }, { runId: 'r1' }))
      .when(requestProcess)
      .refuses(
        'late_evidence',
        'run.dispatch_refused: late_evidence',
        ...cancels('late_evidence'),
        'status blocked: late_evidence',
      );
  });

  it('leaves, once taken back, a block that Retry lifts', () => {
    given(scheduled, effect)
      .when(retry())
      .expect('retry.admitted fresh_session: resume_source_unusable', 'status todo: retry_admitted');
  });

  it('that was stopped is not taken back again, though the late action still holds automatic work', () => {
    given(scheduled, stop(), dependsOn('open'), dependency('done'), timer)
      .when(effect)
      .expect()
      .when(start('r2'))
      .refuses('late_evidence');
  });

  it('is not taken back by late text', () => {
    given(scheduled)
      .when(output)
      .expect()
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('is not taken back once a person has asked for the run too', () => {
    given(scheduled, message())
      .when(effect)
      .expect()
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it("leaves a person's block, and a Stop, as they are when an action shows up late", () => {
    given(scheduled, setStatus('blocked')).when(effect).expect();
    given(scheduled, stop()).when(effect).expect();
  });
});
