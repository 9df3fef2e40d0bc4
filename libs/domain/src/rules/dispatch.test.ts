import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  assign,
  begin,
  checkpoint,
  crashed,
  dependency,
  event,
  fail,
  failRetryably,
  finalizes,
  finish,
  given,
  identify,
  inventory,
  message,
  output,
  parentPaused,
  pause,
  policy,
  processStopped,
  requestProcess,
  resume,
  retry,
  running,
  Scene,
  setStatus,
  spawn,
  start,
  stop,
  task,
  terminal,
  timer,
  wait,
  working,
  yielded,
  type Step,
} from '../testing/index.js';

const refusedAtDispatch = (reason: string, finalized = 'cancellation_run_only') => [
  `run.dispatch_refused: ${reason}`,
  `run.ended cancelled: ${reason}`,
  `run.finalized: ${finalized}`,
];

describe('the last gate, before a process is spawned', () => {
  const claimed = [task(), start()];

  it('records the request when every gate is still open', () => {
    given(claimed)
      .when(requestProcess)
      .expect('run.dispatch_allowed: gates_open')
      .appends('native.process_start_requested', 'run.dispatch_allowed');
  });

  it('reads dependencies afresh while the status is in_progress, and gives back what was owed', () => {
    given(dependency('done'), task({ blockedBy: ['t0'] }), start(), dependency('open'), timer)
      .when(requestProcess)
      .refuses('dependencies_blocked', ...refusedAtDispatch('dependencies_blocked'))
      .shows({ status: 'in_progress', runs: ['r1 cancelled'] })
      .given(dependency('done'), start('r2'))
      .shows({ attempts: [1, 1], stopBasis: 'no_process' });
  });

  it("refuses after a person's block, and the run is owed again once it is lifted", () => {
    given(claimed, setStatus('blocked'))
      .when(requestProcess)
      .refuses('task_blocked', ...refusedAtDispatch('task_blocked', 'status_changed_by_user'))
      .given(setStatus('in_progress'))
      .when(start('r2'))
      .expect('run.started r2: gates_open');
  });

  it('refuses after a reassignment', () => {
    given(claimed, assign('writer'))
      .when(requestProcess)
      .refuses('task_reassigned', ...refusedAtDispatch('task_reassigned', 'native_finalization_superseded'));
  });

  it('gives nothing back to a closed task', () => {
    given(claimed, setStatus('cancelled'))
      .when(requestProcess)
      .refuses('task_closed', ...refusedAtDispatch('task_closed', 'terminal_status_preserved'))
      .given(setStatus('in_progress'))
      .when(start('r2'))
      .refuses('nothing_owed');
  });

  it.each<[string, Step]>([
    ['a Stop', stop()],
    ['a Stop that follows a Pause', [pause(), stop(), resume()]],
  ])('gives nothing back after %s', (_, step) => {
    given(claimed, step)
      .when(requestProcess)
      .refuses('run_stopped', ...refusedAtDispatch('run_stopped'))
      .when(start('r2'))
      .refuses('nothing_owed');
  });

  it.each<[string, Step]>([
    ['already asked for a process', spawn],
    ['already worked', output],
  ])('gives nothing back for a run that %s', (_, step) => {
    const scene = given(claimed, step, setStatus('blocked')).when(requestProcess);
    expect(scene.decided('run.dispatch_refused')).toEqual({ restored: false });
  });

  it('spends no automatic run, and keeps the count of incomplete results', () => {
    const refusedOnce = [start('r2'), dependency('open'), (scene: Scene) => scene.when(requestProcess)];
    const oneRun = policy({ task: { maxAutomaticRuns: 1 } });
    given(oneRun, dependency('done'), task({ blockedBy: ['t0'] }), working(), terminal(), refusedOnce)
      .given(dependency('done'), start('r3'))
      .shows({ stopBasis: 'succeeded' })
      .when(terminal())
      .expect('run.ended succeeded: terminal_reported', ...finalizes('in_review', 'no_live_path'));
  });

  it('gives back one automatic run, and not those before it', () => {
    const second = [running, finish(yielded), start('r2'), finish(yielded), start('r3'), parentPaused(true)];
    expect(given(second).when(requestProcess).task.automaticRuns).toBe(1);
  });

  it('keeps a debt that came after the claim over the one that it gives back', () => {
    const scene = given(task(), message(), start(), message(), assign(null)).when(requestProcess);
    expect(scene.task.debts.map(({ cause, revision }) => [cause, revision])).toEqual([
      ['message_received', scene.newest('task.message_sent').revision],
      ['task_assigned', 1],
    ]);
  });

  it('owes a refused second attempt again, with the count it had', () => {
    given(claimed, anotherAttempt, setStatus('blocked'))
      .when(requestProcess)
      .given(setStatus('in_progress'), start('r2'))
      .shows({ runs: ['r1 cancelled', 'r2 running'], attempts: [2, 2] });
  });

  it('gives a refused second attempt back the message that it was offered', () => {
    given(claimed, message(), anotherAttempt, setStatus('blocked'))
      .when(requestProcess)
      .given(setStatus('in_progress'), start('r2'))
      .shows({ attempts: [2, 1], pendingMessages: 1 });
  });

  it('refuses when the stop proof of the run before was voided after the claim', () => {
    given(crashed, retry(), start('r2'), identify({ runId: 'r1' }))
      .when(requestProcess)
      .refuses('process_stop_unproven', ...refusedAtDispatch('process_stop_unproven'))
      .shows({ next: { actor: 'operator', action: 'attest', runId: 'r1' } });
  });

  it("lets a person's Retry through, though an outcome is unknown", () => {
    given(running, begin(), processStopped(), fail(), retry(), start('r2'))
      .when(requestProcess)
      .expect('run.dispatch_allowed: gates_open');
  });

  it('asks for stop proof if a process appears in spite of the refusal', () => {
    given(claimed, pause())
      .when(requestProcess)
      .given(identify(), resume())
      .when(start('r2'))
      .refuses('process_stop_unproven');
  });
});

describe('a second attempt of a run that has done no work yet', () => {
  const lateEffect = event({ signal: 'effect' }, { runId: 'r1' });
  const successor = [crashed, inventory(), wait(30), start('r2')];

  it.each<[string, Step]>([
    ['before it had a process', []],
    ['with a process that never spoke', [spawn, processStopped()]],
  ])('is held by a late action of the replaced run, when the first failed %s', (_, first) => {
    given(successor, first, anotherAttempt, lateEffect)
      .when(requestProcess)
      .refuses('late_evidence', ...refusedAtDispatch('late_evidence'))
      .shows({ presentation: 'waiting_for_user: late_evidence', next: { actor: 'user', action: 'message' } })
      .when(start('r3'))
      .refuses('late_evidence')
      .given(message(), start('r3'))
      .when(requestProcess)
      .expect('run.dispatch_allowed: gates_open');
  });

  it('is held when the stop proof of the run before was voided, and so is the next run', () => {
    given(crashed, retry(), start('r2'), anotherAttempt, identify({ runId: 'r1' }))
      .when(requestProcess)
      .refuses('process_stop_unproven', ...refusedAtDispatch('process_stop_unproven'))
      .shows({ next: { actor: 'operator', action: 'attest', runId: 'r1' } });
  });

  it('is not held by an unknown outcome that a person accepted', () => {
    given(running, begin(), processStopped(), fail(), retry(), start('r2'), anotherAttempt)
      .when(requestProcess)
      .expect('run.dispatch_allowed: gates_open');
  });

  it('stays spent as an automatic run when it is refused', () => {
    const refused = given(successor, anotherAttempt, parentPaused(true)).when(requestProcess);
    expect(refused.task.automaticRuns).toBe(1);
  });

  it('counts again as the last run if an action of its own shows up late', () => {
    given(task(), start(), spawn, processStopped(), anotherAttempt, setStatus('blocked'))
      .when(requestProcess)
      .given(event({ signal: 'action_started', id: 'call-1', tool: 'shell', channel: 'item' }, { attempt: 1 }))
      .given(setStatus('in_progress'))
      .when(start('r2'))
      .refuses('action_outcome_unknown');
  });

  it('differs from one that resumes its own work, which no longer depends on the run before', () => {
    given(successor, spawn, checkpoint(), processStopped(), failRetryably(), wait(30), start('r2'), lateEffect)
      .when(requestProcess)
      .expect('run.dispatch_allowed: gates_open');
  });
});
