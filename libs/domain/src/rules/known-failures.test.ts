// Ways in which other run ledgers and durable-execution systems have failed their users, each as the facts that led there.
import { describe, expect, it } from '@jest/globals';
import { obstacle, pendingWork, wakeAt } from '../index.js';
import {
  acknowledgeStop,
  around,
  begin,
  blocked,
  cancels,
  checkpoint,
  completes,
  crashed,
  fail,
  failRetryably,
  failsAndBlocks,
  finish,
  given,
  inventory,
  message,
  operator,
  policy,
  processStopped,
  restart,
  result,
  retry,
  running,
  spawn,
  start,
  starts,
  stop,
  task,
  terminal,
  timer,
  wait,
  working,
  yielded,
  type Step,
} from '../testing/index.js';

const lost = (code = 'process_lost'): Step => [checkpoint(), processStopped(), failRetryably({ code })];

describe('it never happens that', () => {
  it('a dead run keeps the lock', () => {
    given(running, stop(), processStopped(), acknowledgeStop, message())
      .when(start('r2'))
      .expect('run.started r2: gates_open');
  });

  it('the retry is locked out by its predecessor', () => {
    const r1 = { runId: 'r1' };
    given(crashed, inventory(), wait(30), working('r2'), result(blocked, r1), terminal('succeeded', r1))
      .expect()
      .when(fail({}, r1))
      .refuses('run_ended')
      .when(finish())
      .expect('run.ended succeeded: terminal_reported', ...completes);
  });

  it('two runs execute one task', () => {
    const scene = given(running, finish(yielded), message(), start('timed'))
      .when(start('manual'))
      .refuses('run_active');
    expect(obstacle(scene.task, scene.context, 'run_active')).toEqual({ runId: 'timed' });
  });

  it('the retry counter resets itself', () => {
    const replaced = [crashed, inventory(), wait(30), start('r2')];
    const corrected = [terminal(), start('r3')];
    const continued = [finish(yielded), working('r4')];
    given(policy({ task: { maxAutomaticRuns: 3 } }), replaced, corrected, continued, processStopped(), fail())
      .when(inventory())
      .expect('run.replacement_refused: automatic_runs_exhausted')
      .when(start('r5'))
      .refuses('task_blocked');
  });

  it('what cannot succeed is retried', () => {
    const scene = given(running, lost('native_provider_usage_limit'))
      .when(inventory())
      .expect('run.replacement_refused: replacement_permanent_failure')
      .shows({ status: 'blocked', presentation: 'failed: native_provider_usage_limit' });
    expect(pendingWork(scene.rules, scene.task, scene.context)).toBeNull();
    scene.when(retry()).expect('retry.admitted continue: resume_source_usable', 'status todo: retry_admitted');
    expect(scene.newest('task.retry_requested').author).toEqual(operator);
  });

  it('a verdict of process_lost overwrites a real outcome', () => {
    given(running, finish()).when(failRetryably()).refuses('run_ended').shows({ status: 'done' });
    given(running, fail(), result())
      .appends('runner.event')
      .shows({ status: 'blocked', runs: ['r1 failed'] });
  });

  it('a queued run is taken for a lost one', () => {
    given(task(), wait(86_400), timer).appends().shows({ presentation: 'working: gates_open' });
    given(running, lost(), wait(86_400))
      .when(fail())
      .refuses('attempt_ended')
      .shows({ presentation: 'working: gates_open' });
  });

  it('a message sent before the run starts is left out', () => {
    const scene = given(task(), message('m1'), message('m2'), message('m3'), working(), message('m4'));
    expect(scene.run.attempt.offered.map(({ revision }) => revision)).toEqual([2, 3, 4]);
    const late = scene.newest('task.message_sent').revision;
    expect(scene.given(finish(), start('r2')).run.attempt.offered.map(({ revision }) => revision)).toEqual([late]);
  });

  it('a task is blocked, with no reason and no way out', () => {
    given(running, finish(blocked))
      .shows({ presentation: 'waiting_for_user: task_wide_blocker_bound', next: { actor: 'user', action: 'message' } })
      .given(message())
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('earlier attempts are missing from history', () => {
    const failsWith = (code: string): Step => [lost(code), wait(30), start(), spawn];
    const { log } = given(policy({ provider: { maxAttempts: 4 } }), running, ['A', 'B', 'B'].map(failsWith), finish());
    const story = log.flatMap((entry) => {
      if (entry.type === 'run.failed') return [entry.data.code];
      const follows = entry.type === 'run.attempt_scheduled' || entry.type === 'run.ended';
      return follows ? [entry.data.reason] : [];
    });
    const resumes = 'exact_checkpoint_resume';
    expect(story).toEqual(['A', resumes, 'B', resumes, 'B', resumes, 'terminal_reported']);
  });

  it('a history is too long to cancel', () => {
    const scene = given(running, around({ revision: 60_000 }), stop(), around({ revision: 60_002 }));
    scene.when(acknowledgeStop).expect(...cancels());
  });

  it('a recovery that is cut short recovers a run twice', () => {
    given(running, checkpoint(), restart())
      .when(restart({}, { generation: 1 }))
      .refuses('stale_generation')
      .given(start())
      .shows({ attempts: [2] });
  });

  it('a slow tool is taken for a dead one', () => {
    const scene = given(running, checkpoint(), begin(), wait(86_400), timer).shows({ runs: ['r1 running'] });
    expect(wakeAt(scene.rules, scene.task, scene.context)).toBeNull();
    scene
      .given(processStopped())
      .when(failRetryably())
      .expect(...failsAndBlocks('action_outcome_unknown'));
  });
});
