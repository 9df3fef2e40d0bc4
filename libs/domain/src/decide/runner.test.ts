import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  blocked,
  checkpoint,
  crashed,
  event,
  failInBootstrap,
  finish,
  given,
  restart,
  result,
  retry,
  running,
  start,
  task,
  terminal,
  working,
} from '../testing/index.js';

describe("a runner's event", () => {
  it('is refused for a run that the task does not have', () => {
    given(running)
      .when(terminal('failed', { runId: 'r9' }))
      .refuses('run_not_found');
  });

  it('that comes after its run was declared lost is kept, and settles nothing', () => {
    const scene = given(crashed).when(result()).appends('runner.event').when(terminal()).appends('runner.event');
    expect(scene.shows({ status: 'blocked', runs: ['r1 failed'] }).run.result).toBeNull();
  });

  it("from a predecessor cannot change the task, while its successor's does", () => {
    const late = [result(blocked, { runId: 'r1' }), terminal('succeeded', { runId: 'r1' })];
    given(crashed, retry(), working('r2'), late)
      .shows({ status: 'in_progress', runs: ['r1 failed', 'r2 running'] })
      .given(finish())
      .shows({ status: 'done' });
  });

  it('from an earlier attempt cannot end the current one, or name its failure', () => {
    const from = { attempt: 1 };
    const late = [result({}, from), event({ signal: 'error', code: 'old' }, from), terminal('succeeded', from)];
    given(task(), start(), anotherAttempt, late)
      .shows({ runs: ['r1 running'] })
      .given(terminal('failed'))
      .shows({ presentation: 'failed: native_turn_failed' });
  });

  it('from an earlier attempt is no sign of a process in this one', () => {
    given(running, checkpoint(), restart(), start(), event({ signal: 'output' }, { attempt: 1 }))
      .when(failInBootstrap())
      .expect('run.attempt_scheduled in 30s: exact_checkpoint_resume');
  });
});
