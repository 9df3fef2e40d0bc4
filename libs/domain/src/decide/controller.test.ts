import { describe, it } from '@jest/globals';
import {
  anotherAttempt,
  fact,
  fail,
  failInBootstrap,
  failRetryably,
  finish,
  given,
  heartbeat,
  output,
  requestProcess,
  restart,
  running,
  shutDown,
  start,
  task,
  wait,
  waitMs,
  type Step,
} from '../testing/index.js';

describe("a controller's fact", () => {
  it('is refused under another generation than the run has', () => {
    const scene = given(task(), start(), anotherAttempt);
    scene.when(fail({}, { generation: 1 })).refuses('stale_generation');
    scene.when(fail({}, { generation: 3 })).refuses('unknown_generation');
  });

  it('is refused for a run that the task does not have', () => {
    given(running)
      .when(fail({}, { runId: 'r9' }))
      .refuses('run_not_found');
  });

  it('cannot declare a run lost after its real outcome', () => {
    given(running, finish())
      .when(failRetryably({ code: 'process_lost' }))
      .refuses('run_ended')
      .shows({ status: 'done' });
  });

  it('cannot fail or spawn for an attempt that has ended', () => {
    const scene = given(task(), start(), failInBootstrap());
    scene.when(fail()).refuses('attempt_ended').when(requestProcess).refuses('attempt_ended');
  });

  it('that only reports a timing is recorded, and decides nothing', () => {
    const scene = given(running);
    scene.when(fact('run.startup.step', { step: 'sync', durationMs: 5, outcome: 'ok' })).appends('run.startup.step');
    scene.when(fact('run.phase.timing', { phase: null })).appends('run.phase.timing');
  });
});

describe('a heartbeat', () => {
  it('reaches the log once in a quarter of the silence, and only while the run is running', () => {
    const scene = given(running, waitMs(299_999)).when(heartbeat).appends();
    scene.given(waitMs(1)).when(heartbeat).appends('run.heartbeat').when(heartbeat).appends();
    scene.given(finish(), wait(300)).when(heartbeat).appends();
  });
});

describe('silence', () => {
  const silentAfter = (step: Step) => given(running, wait(1000), step, wait(200));

  it.each<[string, Step]>([
    ['a heartbeat', heartbeat],
    ['a graceful shutdown', shutDown],
    ['an adoption', restart({ runner: 'alive' })],
  ])('is broken by %s', (_, step) => {
    silentAfter(step).shows({ presentation: 'working: run_in_progress' });
  });

  it.each<[string, Step]>([
    ["the runner's own events", output],
    ['a rival that cannot claim the run', restart({ previousController: 'unknown' })],
  ])('is not broken by %s, and proves nothing', (_, step) => {
    silentAfter(step).shows({ presentation: 'waiting_for_user: controller_silent', runs: ['r1 running'] });
  });
});
