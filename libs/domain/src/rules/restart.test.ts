import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  assign,
  begin,
  cancels,
  checkpoint,
  completes,
  epoch,
  fact,
  fail,
  failInBootstrap,
  failRetryably,
  failsAndBlocks,
  finalizeOk,
  finalizing,
  given,
  inheritCheckpoint,
  message,
  processStopped,
  requestProcess,
  restart,
  result,
  running,
  setStatus,
  shutDown,
  spawn,
  start,
  stop,
  task,
  working,
  type Step,
} from '../testing/index.js';

const transition = (disposition: string, reason: string) => `native.recovery.transition ${disposition}: ${reason}`;
const stopProved = 'native.local_process_stopped: processes_absent';
const blocks = (reason: string) => [transition('blocked', reason), ...failsAndBlocks('failure_not_retryable')];
const adopts = transition('reattach_existing_runner', 'runner_alive');
const alive = restart({ runner: 'alive', provider: 'alive' });
const identity = { processPid: 100, processGroupId: 101, startFingerprint: 'boot-1' };
const hard = { restartKind: 'hard', recoveryRequestId: null };
const remote = [task(), working('r1', { placement: 'remote' })];

describe('a controller restart', () => {
  it('that is graceful keeps the run, and creates no other', () => {
    const scene = given(running).when(shutDown).expect(transition('awaiting_runner_reattach', 'graceful_shutdown'));
    expect(scene.shows({ runs: ['r1 running'] }).decided('native.recovery.transition')).toEqual({
      restartKind: 'graceful',
      signal: 'SIGTERM',
      runnerDisposition: 'awaiting_runner_reattach',
      retryRunCreated: false,
      ...identity,
    });
  });

  it.each(['alive', 'unknown'] as const)(
    'claims and proves nothing while the previous controller is %s',
    (previousController) => {
      const scene = given(running)
        .when(restart({ previousController }))
        .expect(transition('awaiting_evidence', 'previous_controller_not_gone'));
      expect(scene.decided('native.recovery.transition')).toEqual({ ...hard, runnerDisposition: 'awaiting_evidence' });
      expect([scene.run.generation, scene.run.controllerId]).toEqual([1, 'c1']);
    },
  );

  it('takes over from a controller that has suspended, but only once', () => {
    const takeOver = restart({ previousController: 'alive', runner: 'alive' });
    const scene = given(running, message(), shutDown).when(takeOver).expect(adopts).shows({ pendingMessages: 1 });
    scene.when(takeOver).expect(transition('awaiting_evidence', 'previous_controller_not_gone'));
  });

  it('leaves an ended run alone, apart from proving its stop', () => {
    const scene = given(running, fail())
      .when(restart())
      .expect(stopProved, transition('already_finalized', 'run_ended'));
    expect(scene.shows({ retry: 'fresh_session: resume_source_unusable' }).run.generation).toBe(1);
  });

  it('takes over an open finalization, and fences the old finalizer', () => {
    const scene = given(task(), finalizing()).when(alive).expect(transition('already_finalized', 'run_ended'));
    expect(scene.decided('native.recovery.transition')).toEqual({
      ...hard,
      runnerDisposition: 'already_finalized',
      controllerId: 'c2',
      controllerGeneration: 2,
    });
    scene.when(fact('finalization.attempted', { outcome: 'ok' }, { generation: 1 })).refuses('stale_generation');
    scene.when(finalizeOk).expect(...completes);
  });

  it('adopts a live runner before its first checkpoint, at no cost', () => {
    const scene = given(running)
      .when(restart({ restartKind: 'hot', recoveryRequestId: 'request-1', runner: 'alive' }))
      .expect(adopts)
      .shows({ runs: ['r1 running'], attempts: [1] });
    expect(scene.decided('native.recovery.transition')).toEqual({
      restartKind: 'hot',
      recoveryRequestId: 'request-1',
      runnerDisposition: 'reattach_existing_runner',
      controllerId: 'c2',
      controllerGeneration: 2,
      providerAttempt: 1,
      ...identity,
    });
    expect([scene.run.generation, scene.run.controllerId]).toEqual([2, 'c2']);
  });

  it('lets one of two claims win', () => {
    const rival = restart({ controllerId: 'c3', runner: 'alive' }, { generation: 1 });
    given(running, alive).when(rival).refuses('stale_generation');
  });

  it('adopts a remote runner from any host', () => {
    given(remote)
      .when(restart({ host: 'host-2', runner: 'alive' }))
      .expect(adopts);
  });

  it.each<[string, string, Step, Step]>([
    ['seen from another host', 'observed_from_another_host', running, restart({ host: 'host-2' })],
    [
      'alive, seen from another host',
      'observed_from_another_host',
      running,
      restart({ host: 'host-2', runner: 'alive' }),
    ],
    ['alive with no recorded identity', 'runner_identity_unrecorded', [task(), start(), requestProcess], alive],
    ['not known to be gone', 'process_not_absent', running, restart({ runner: 'unknown' })],
    ['gone while its provider lives', 'process_not_absent', running, restart({ provider: 'alive' })],
    [
      'alive after its attempt ended',
      'process_not_absent',
      [running, checkpoint(), processStopped(), failRetryably()],
      alive,
    ],
    ['not known to be gone, result or not', 'process_not_absent', [running, result()], restart({ runner: 'unknown' })],
    ['remote, with its environment not released', 'process_stop_unproven', [remote, checkpoint()], restart()],
  ])('fails the run when its runner is %s', (_, reason, history, sighting) => {
    given(history)
      .when(sighting)
      .expect(...blocks(reason))
      .shows({ failure: { code: reason, originalCode: reason } });
  });

  it('finalizes a saved result', () => {
    given(running, result())
      .when(restart())
      .expect(
        stopProved,
        transition('already_finalized', 'result_already_persisted'),
        'run.ended succeeded: result_already_persisted',
        ...completes,
      );
  });

  it('completes a Stop', () => {
    given(running, stop())
      .when(restart())
      .expect(stopProved, transition('already_finalized', 'stop_requested'), ...cancels());
  });

  it.each<[string, Step, string]>([
    ['task_closed', setStatus('done'), 'terminal_status_preserved'],
    ['task_reassigned', assign('writer'), 'native_finalization_superseded'],
  ])('fails the run as %s', (reason, step, finalized) => {
    given(running, checkpoint(), step)
      .when(restart())
      .expect(
        stopProved,
        transition('blocked', reason),
        'run.ended failed: failure_not_retryable',
        `run.finalized: ${finalized}`,
      );
  });

  it('fails the run when its attempts are used up', () => {
    given(task(), start(), anotherAttempt, anotherAttempt, spawn)
      .when(restart())
      .expect(stopProved, ...blocks('native_session_retry_exhausted'));
  });

  it('resumes a dead runner from its own checkpoint, at once', () => {
    const scene = given(running, checkpoint())
      .when(restart())
      .expect(
        stopProved,
        transition('resume_dead_runner', 'exact_checkpoint_resume'),
        'run.attempt_scheduled in 0s: exact_checkpoint_resume',
      );
    expect(scene.decided('native.local_process_stopped')).toEqual({
      host: 'host-1',
      processPid: 100,
      processGroupId: 101,
    });
    expect(scene.decided('run.attempt_scheduled')).toEqual({ dueAt: epoch, attempt: 2, code: 'process_lost' });
    expect(scene.decided('native.recovery.transition')).toEqual({
      ...hard,
      runnerDisposition: 'resume_dead_runner',
      controllerId: 'c2',
      controllerGeneration: 2,
      providerAttempt: 2,
    });
  });

  it('starts again when the controller died between the start request and the identity', () => {
    const scene = given(task(), start(), requestProcess)
      .when(restart())
      .expect(
        stopProved,
        transition('bootstrap_incomplete', 'bootstrap_retry'),
        'run.attempt_scheduled in 0s: bootstrap_retry',
      );
    expect(scene.decided('native.local_process_stopped')).toEqual({
      host: 'host-1',
      processPid: null,
      processGroupId: null,
    });
  });

  it('keeps a stop proof that is already there', () => {
    given(running, processStopped())
      .when(restart())
      .expect(...blocks('ambiguous_provider_recovery_evidence'));
  });

  it.each<[string, Step]>([
    ['no checkpoint', []],
    ['an inherited checkpoint', inheritCheckpoint()],
    ['an action with no receipt', [checkpoint(), begin()]],
  ])('fails a run that worked and has %s', (_, step) => {
    given(running, step)
      .when(restart())
      .expect(stopProved, ...blocks('ambiguous_provider_recovery_evidence'));
  });

  it('recovers a run once when a sweep is repeated', () => {
    given(running, checkpoint(), restart(), restart(), start()).shows({ runs: ['r1 running'], attempts: [2] });
  });
});

describe('a legacy run, whose process works without a word', () => {
  const claimed = [task(), start('r1', { mode: 'legacy' })];
  const ambiguous = 'native.recovery.transition blocked: ambiguous_provider_recovery_evidence';

  it.each<[string, Step]>([
    ['its first attempt', spawn],
    ['a later attempt, whatever was said of the first', [spawn, processStopped(), anotherAttempt, spawn]],
  ])('is not started again when a restart finds the process of %s gone', (_, steps) => {
    given(claimed, steps)
      .when(restart())
      .expect('native.local_process_stopped: processes_absent', ambiguous, ...failsAndBlocks('failure_not_retryable'));
  });

  it('is started again if it never asked for a process, or its controller saw that no work began', () => {
    given(claimed, restart()).shows({ runs: ['r1 retry_scheduled'] });
    given(claimed, spawn, processStopped(), failInBootstrap()).shows({ runs: ['r1 retry_scheduled'] });
  });
});
