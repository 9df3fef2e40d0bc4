import { describe, expect, it } from '@jest/globals';
import type { Reason } from '@runledger/protocol';
import {
  acknowledgeStop,
  ask,
  assign,
  begin,
  blocked,
  completes,
  crashed,
  dependsOn,
  exhausted,
  fail,
  failInBootstrap,
  failRetryably,
  failsToFinalizeThrice,
  finalizeFails,
  finalizeOk,
  finalizing,
  finish,
  given,
  inventory,
  message,
  output,
  parentPaused,
  pause,
  policy,
  processStopped,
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
  workspaceClaimed,
  workspaceHeld,
  type Step,
} from '../testing/index.js';

const unblocks = 'status todo: retry_admitted';
const reopens = ['retry.admitted finalize_result: exhausted_finalization_retry', 'status in_progress: retry_admitted'];
const joinsSavedResult = 'retry.joined finalize_result: saved_result_retry_admitted';

describe('Retry', () => {
  it('continues from a usable source, and lifts the block', () => {
    const scene = given(crashed).shows({
      retry: 'continue: resume_source_usable',
      next: { actor: 'user', action: 'retry' },
    });
    expect(scene.cited(scene.view.retry.evidence)).toEqual(['native.checkpoint_saved', 'run.ended']);
    scene
      .when(retry())
      .expect('retry.admitted continue: resume_source_usable', unblocks)
      .shows({
        next: { actor: 'controller', action: 'start_run' },
        finalization: { phase: 'committed', failures: 0, reason: 'run_failed' },
      })
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it.each<[string, Step]>([
    ['a run with no checkpoint', [running, processStopped(), fail()]],
    ['a failed legacy run', [task(), start('r1', { mode: 'legacy' }), output, fail()]],
    ['an action whose outcome is unknown', [running, begin(), processStopped(), failRetryably()]],
    ['a run that timed out', [task(), start(), fail({ state: 'timed_out' })]],
  ])('starts a fresh session after %s', (_, history) => {
    given(history)
      .shows({ retry: 'fresh_session: resume_source_unusable' })
      .when(retry())
      .expect('retry.admitted fresh_session: resume_source_unusable', unblocks)
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('leaves alone a status that a person chose', () => {
    given(crashed, setStatus('in_review')).when(retry()).expect('retry.admitted continue: resume_source_usable');
  });

  it('gives its run a budget of its own, at once', () => {
    given(crashed, inventory(), retry(), start('r2')).shows({ attempts: [1, 1] });
  });

  it('answers a repeated key with the first press, whoever sends it', () => {
    const scene = given(crashed, retry('r1', 'key-1'), start('r2'));
    const first = scene.newest('task.retry_requested').revision;
    expect(scene.when(retry('r1', 'key-1')).appends().outcome.repeats).toBe(first);
    expect(scene.when(retry('r2', 'key-1', { kind: 'person', id: 'other' })).appends().outcome.repeats).toBe(first);
  });

  it.each<[string, Step]>([
    ['continue', crashed],
    ['fresh_session', [task(), start(), fail()]],
  ])('joins one that is already admitted to %s, which is not an offer', (strategy, history) => {
    given(history, message(), retry())
      .shows({ retry: 'no: retry_already_admitted' })
      .when(retry())
      .expect(`retry.joined ${strategy}: retry_already_admitted`)
      .appends('task.retry_requested', 'retry.joined');
  });

  it.each<[string, Reason, Step]>([
    ['the task is closed', 'task_closed', [crashed, setStatus('cancelled')]],
    ['the task is closed and never ran', 'task_closed', [task(), setStatus('done')]],
    ['the task was reassigned', 'task_reassigned', [crashed, assign('writer')]],
    ['the task was unassigned', 'task_reassigned', [crashed, assign(null)]],
    ['the task never had an assignee', 'task_reassigned', task({ assignee: null })],
    ['there is no run', 'nothing_to_retry', task()],
    ['a run is live', 'run_active', running],
    ['another attempt is scheduled', 'run_active', [task(), start(), failInBootstrap()]],
    ['finalization is open', 'run_active', [task(), finalizing(), finalizeFails()]],
    ['the run succeeded', 'run_succeeded', [running, finish(blocked)]],
    ['the run was stopped', 'run_stopped', [running, stop(), acknowledgeStop]],
    ['a decision is open', 'governed_gate_pending', [running, ask(), processStopped(), fail()]],
    ['the task is paused', 'task_paused', [crashed, pause()]],
    ['its parent is paused', 'task_paused', [crashed, parentPaused(true)]],
    ['a dependency is open', 'dependencies_blocked', [crashed, dependsOn('open')]],
    ['a person blocked the task', 'task_blocked', [crashed, setStatus('blocked')]],
    ['there is no stop proof', 'process_stop_unproven', [running, fail()]],
    ['an exhausted task was closed', 'task_closed', [exhausted, setStatus('done')]],
    ['an exhausted task was reassigned', 'task_reassigned', [exhausted, assign('writer')]],
    ['another task has the workspace of a saved result', 'workspace_busy', [exhausted, workspaceHeld()]],
  ])('is neither offered nor admitted when %s, and the press is recorded', (_, reason, history) => {
    given(history, timer)
      .shows({ retry: `no: ${reason}` })
      .when(retry())
      .refuses(reason, `retry.refused: ${reason}`)
      .appends('task.retry_requested', 'retry.refused');
  });

  it.each(['r1', 'never-existed'])('is refused when the observed run, %s, is not the newest', (observed) => {
    given(crashed, retry(), start('r2'), fail()).when(retry(observed)).refuses('stale_run', 'retry.refused: stale_run');
  });

  it('of a failed run does not wait for the workspace, or depend on the policy for saved results', () => {
    given(policy({ finalization: { retrySavedResult: false } }), crashed, workspaceHeld())
      .when(retry())
      .expect('retry.admitted continue: resume_source_usable', unblocks);
  });
});

describe('Retry of an exhausted finalization', () => {
  it('applies the saved result again, with no new run and no provider attempt', () => {
    const scene = given(exhausted)
      .shows({
        presentation: 'failed: native_finalization_retry_exhausted',
        retry: 'finalize_result: exhausted_finalization_retry',
      })
      .when(retry('r1', 'key-1'))
      .expect(...reopens)
      .shows({ presentation: 'working: exhausted_finalization_retry', retry: 'no: saved_result_retry_admitted' });
    expect(scene.view.presentation.step).toBe('finishing_recovery');
    expect(scene.task.debts).toEqual([]);

    scene.when(retry('r1', 'key-1')).appends();
    scene.when(retry('r1', 'key-2')).expect(joinsSavedResult);
    scene.when(finalizeOk).expect(...completes);
    scene.when(retry('r1', 'key-3')).expect(joinsSavedResult);
    scene.shows({
      presentation: 'resolved: completion_claim_policy_accepted',
      runs: ['r1 succeeded'],
      attempts: [1],
      next: null,
    });
  });

  it('works for a run that was exhausted under older rules, with no migration', () => {
    const older = policy({ finalization: { maxFailures: 1, contentionDelaysMs: [], retrySavedResult: false } });
    given(older, task(), finalizing(), finalizeFails('status_cas_exhausted'), policy({}))
      .when(retry())
      .expect(...reopens)
      .when(finalizeOk)
      .expect(...completes);
  });

  it('counts failures afresh, and is offered again if they use up the budget', () => {
    given(exhausted, retry(), finalizeFails())
      .shows({
        retry: 'no: saved_result_retry_admitted',
        finalization: {
          phase: 'retryable_failure',
          failures: 1,
          reason: 'finalization_retry_scheduled',
          dueAt: seconds(90),
        },
      })
      .given(wait(30), finalizeFails(), wait(30), finalizeFails())
      .when(retry())
      .expect(...reopens);
  });

  it('joins even after a newer run has started', () => {
    given(exhausted, retry(), finalizeOk, message(), start('r2')).when(retry('r1')).expect(joinsSavedResult);
  });

  it('is refused once a newer run has passed over the result', () => {
    given(exhausted, message(), start('r2')).when(retry('r1')).refuses('stale_run', 'retry.refused: stale_run');
  });

  it('gives way to an ordinary Retry once the run shows as failed', () => {
    const failedWithResult = [
      working('r1', { finalizer: 'controller' }),
      result(),
      processStopped(),
      terminal('failed'),
    ];
    given(task(), failedWithResult, failsToFinalizeThrice(), retry(), finalizeOk).shows({
      status: 'blocked',
      retry: 'fresh_session: resume_source_unusable',
    });
  });

  it('is not offered when no result was saved', () => {
    given(task(), working('r1', { finalizer: 'controller' }), terminal(), failsToFinalizeThrice()).shows({
      retry: 'no: run_succeeded',
      next: { actor: 'user', action: 'message' },
    });
  });

  it('can be turned off, and the task then waits for a status edit', () => {
    given(policy({ finalization: { retrySavedResult: false } }), exhausted)
      .shows({ next: { actor: 'user', action: 'set_status' } })
      .when(retry())
      .refuses('saved_result_retry_disabled', 'retry.refused: saved_result_retry_disabled');
  });

  it('needs a new claim of the workspace, which joining does not', () => {
    const scene = given(task({ workspace: 'repo' }), workspaceClaimed(1), finalizing(), failsToFinalizeThrice());
    scene.when(retry()).refuses('workspace_claim_lost');
    scene
      .given(workspaceClaimed(2))
      .when(retry())
      .expect(...reopens);
    expect([scene.decided('retry.admitted'), scene.task.workspaceClaim]).toEqual([
      { strategy: 'finalize_result', workspaceClaim: 2 },
      2,
    ]);
    scene.when(retry()).expect(joinsSavedResult);
  });
});
