import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  assign,
  begin,
  blocked,
  cancels,
  checkpoint,
  completes,
  crashed,
  dependency,
  dependsOn,
  event,
  fail,
  failInBootstrap,
  failRetryably,
  failsAndBlocks,
  finalizes,
  finish,
  given,
  inheritCheckpoint,
  message,
  operator,
  output,
  policy,
  processStopped,
  receipt,
  restart,
  result,
  retry,
  running,
  setStatus,
  spawn,
  start,
  stop,
  task,
  terminal,
  timer,
  turn,
  wait,
  working,
  type Step,
} from '../testing/index.js';

const resumable = [running, checkpoint(), processStopped()];
const held = (code: string) => ({ failure: { code, originalCode: 'crashed' } });

describe('when a run fails', () => {
  it('a saved result makes it succeed, and is finalized', () => {
    given(running, result())
      .when(fail())
      .expect('run.ended succeeded: result_already_persisted', ...completes)
      .shows({ failure: null });
  });

  it('a failure that is not retryable ends it with that code', () => {
    const scene = given(resumable)
      .when(fail())
      .expect(...failsAndBlocks('failure_not_retryable'))
      .shows(held('crashed'));
    expect(scene.view.statusReason).toBe('crashed');
  });

  it('a permanent code is never retried automatically, and a person can retry it', () => {
    const scene = given(task(), start())
      .when(failInBootstrap({ code: 'native_provider_usage_limit' }))
      .expect(...failsAndBlocks('failure_not_retryable'))
      .shows({ presentation: 'failed: native_provider_usage_limit' })
      .when(retry())
      .expect('retry.admitted fresh_session: resume_source_unusable', 'status todo: retry_admitted');
    expect(scene.newest('task.retry_requested').author).toEqual(operator);
  });

  it("the runner's own failed terminal ends it with the runner's last code, result or not", () => {
    given(resumable, event({ signal: 'error', code: 'context_overflow' }), result())
      .when(terminal('failed'))
      .expect(...failsAndBlocks('terminal_reported'))
      .shows({ failure: { code: 'context_overflow', originalCode: 'context_overflow' } });
  });

  it('a failed terminal after Stop cancels it, even with a result', () => {
    given(running, result(blocked), stop())
      .when(terminal('failed'))
      .expect(...cancels());
  });

  it('a failed terminal with no code gets a general one', () => {
    given(running, terminal('failed')).shows({
      failure: { code: 'native_turn_failed', originalCode: 'native_turn_failed' },
    });
  });

  it("the runner's cancelled terminal cancels it", () => {
    given(running)
      .when(terminal('cancelled'))
      .expect(...cancels('terminal_reported'))
      .shows({ failure: null });
  });

  it('a provider that speaks for another session fails it', () => {
    given(running, event({ signal: 'invalid_authority' }))
      .expect(...failsAndBlocks('failure_not_retryable'))
      .shows({ failure: { code: 'thread_binding_mismatch', originalCode: 'thread_binding_mismatch' } });
  });

  it.each(['timed_out', 'interrupted'] as const)('it can end %s', (state) => {
    given(resumable, fail({ state })).shows({ status: 'blocked', runs: [`r1 ${state}`] });
  });

  it('a closed or reassigned task gets no further attempt', () => {
    given(resumable, setStatus('cancelled'))
      .when(failRetryably())
      .expect('run.ended failed: task_closed', 'run.finalized: terminal_status_preserved');
    given(resumable, assign('writer'))
      .when(failRetryably())
      .expect('run.ended failed: task_reassigned', 'run.finalized: native_finalization_superseded');
  });

  it('three attempts are shared by every path, and the original code is kept', () => {
    given(task(), start(), anotherAttempt, spawn, turn, checkpoint(), restart(), start(), spawn, processStopped())
      .when(failRetryably())
      .expect(...failsAndBlocks('native_session_retry_exhausted'))
      .shows({ attempts: [3], ...held('native_session_retry_exhausted') });
  });

  it('every attempt stays on record with the decision that followed it', () => {
    const attempt = (code: string) => [failInBootstrap({ code }), wait(30), start()];
    const { log } = given(
      policy({ provider: { maxAttempts: 4 } }),
      task(),
      start(),
      ['a', 'b', 'b'].map(attempt),
      finish(),
    ).shows({ status: 'done', attempts: [4] });
    const scheduled = log.filter((entry) => entry.type === 'run.attempt_scheduled');
    expect(scheduled.map(({ revision, data }) => [log[revision - 2]?.type, data.code, data.attempt])).toEqual([
      ['run.failed', 'a', 2],
      ['run.failed', 'b', 3],
      ['run.failed', 'b', 4],
    ]);
  });

  it('with no provider work, the same run starts again in 30 s under a new generation', () => {
    const scene = given(task(), start())
      .when(failInBootstrap())
      .expect('run.attempt_scheduled in 30s: bootstrap_retry');
    scene
      .given(wait(30))
      .when(start('any-id', { sourceInstanceId: 'runner-2' }))
      .expect('run.attempt_started 2: gates_open');
    scene.shows({ runs: ['r1 running'] });
    expect([scene.run.generation, scene.run.bindings]).toEqual([
      2,
      [
        { attempt: 1, sourceInstanceId: 'runner-1', sessionId: 'session-1' },
        { attempt: 2, sourceInstanceId: 'runner-2', sessionId: 'session-1' },
      ],
    ]);
  });

  it('with no provider work, a process must still be proved gone', () => {
    given(task(), start(), spawn)
      .when(failInBootstrap())
      .expect(...failsAndBlocks('process_stop_unproven'));
    given(task(), start(), spawn, processStopped())
      .when(failInBootstrap())
      .expect('run.attempt_scheduled in 30s: bootstrap_retry');
  });

  it.each<[string, Step]>([
    ['a runner event', output],
    ['a checkpoint with a cursor, even if a copy replaced it', [checkpoint(), inheritCheckpoint()]],
  ])('%s counts as provider work, whatever the controller says', (_, step) => {
    given(task(), start(), spawn, step, processStopped())
      .when(failInBootstrap())
      .expect(...failsAndBlocks('checkpoint_missing'));
  });

  it("the controller's word alone counts as provider work", () => {
    given(task(), start(), spawn, processStopped())
      .when(failRetryably())
      .expect(...failsAndBlocks('checkpoint_missing'));
  });

  it('with its own checkpoint, stop proof and every receipt, it resumes in 30 s', () => {
    const scene = given(running, begin(), receipt(), checkpoint(), processStopped())
      .when(failRetryably())
      .expect('run.attempt_scheduled in 30s: exact_checkpoint_resume');
    expect(scene.cited(scene.newest('run.attempt_scheduled').data.evidence)).toEqual([
      'native.checkpoint_saved',
      'native.local_process_stopped',
      'run.failed',
    ]);
  });

  it.each<[string, string, Step]>([
    ['no stop proof', 'process_stop_unproven', [running, checkpoint()]],
    ['runner events but no start request', 'process_stop_unproven', [task(), start(), turn, checkpoint()]],
    ['work but no start request', 'process_stop_unproven', [task(), start()]],
    ['an action with no receipt', 'action_outcome_unknown', [resumable, begin()]],
    ['no checkpoint', 'checkpoint_missing', [running, processStopped()]],
    ['only an inherited checkpoint', 'checkpoint_missing', [running, inheritCheckpoint(), processStopped()]],
    [
      'a legacy runner',
      'checkpoint_missing',
      [task(), working('r1', { mode: 'legacy' }), checkpoint(), processStopped()],
    ],
  ])('with %s, it is held as %s', (_, code, history) => {
    given(history)
      .when(failRetryably())
      .expect(...failsAndBlocks(code))
      .shows(held(code));
  });

  it('a checkpoint is not resumed without stop proof, even if no process was requested', () => {
    given(task(), start(), checkpoint())
      .when(failInBootstrap())
      .expect(...failsAndBlocks('process_stop_unproven'));
  });

  it('a session that the provider no longer has is not resumed', () => {
    given(resumable)
      .when(failRetryably({ code: 'provider_session_missing' }))
      .expect(...failsAndBlocks('checkpoint_missing'));
  });

  it('a slow tool is never run again on silence alone', () => {
    given(running, checkpoint(), begin(), wait(3600))
      .when(timer)
      .expect()
      .shows({ runs: ['r1 running'], retry: 'no: run_active' })
      .given(processStopped())
      .when(failRetryably())
      .expect(...failsAndBlocks('action_outcome_unknown'));
  });

  it('the policy chooses the status, and a change of policy shows at once', () => {
    const inReview = policy({ task: { failedRunStatus: 'in_review' } });
    given(inReview, resumable)
      .when(fail())
      .expect('run.ended failed: failure_not_retryable', ...finalizes('in_review', 'run_failed'));
    given(crashed, inReview).shows({ status: 'in_review' });
  });

  it('an unknown outcome stays on record after a person accepts it', () => {
    const { task: state } = given(resumable, begin(), failRetryably(), message(), working('r2'), finish());
    expect(state.runs.map((run) => run.actions.open.map(({ id }) => id))).toEqual([['call-1'], []]);
  });
});

describe('a scheduled attempt', () => {
  const scheduled = [resumable, failRetryably()];

  it('is taken back when a late event shows an action with no receipt', () => {
    given(scheduled)
      .when(begin())
      .expect(...failsAndBlocks('action_outcome_unknown'))
      .shows(held('action_outcome_unknown'));
  });

  it('is taken back when a late event shows that work had started', () => {
    given(task(), start(), failInBootstrap())
      .when(output)
      .expect(...failsAndBlocks('process_stop_unproven'));
  });

  it('is cancelled when the task is closed or reassigned', () => {
    given(scheduled)
      .when(setStatus('done'))
      .expect(
        'status done: status_changed_by_user',
        'run.ended cancelled: task_closed',
        'run.finalized: terminal_status_preserved',
      )
      .shows({ failure: null });
    given(scheduled)
      .when(assign('writer'))
      .expect('run.ended cancelled: task_reassigned', 'run.finalized: native_finalization_superseded');
  });

  it("waits behind a person's block, and a message does not hurry it", () => {
    const scene = given(scheduled, message()).when(start()).refuses('not_due');
    scene.given(setStatus('blocked'), wait(30)).when(start()).refuses('task_blocked');
  });

  it('settles what was owed when it starts', () => {
    given(scheduled, message(), wait(30), start(), turn).when(finish()).shows({ status: 'done', pendingMessages: 0 });
  });

  it('spends no automatic run', () => {
    given(policy({ task: { maxAutomaticRuns: 0 } }), scheduled, dependsOn('open'), dependency('done'), timer, wait(30))
      .when(start())
      .expect('run.attempt_started 2: gates_open');
  });
});
