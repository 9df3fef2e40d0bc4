import { describe, expect, it } from '@jest/globals';
import { bareContext, pendingWork } from '../index.js';
import {
  crashed,
  failInBootstrap,
  finalizing,
  given,
  hold,
  message,
  releaseHold,
  retry,
  running,
  seconds,
  setStatus,
  spawn,
  start,
  task,
  wait,
  type Step,
} from '../testing/index.js';

const held = 'held_after_restore';

describe('a task that a restore holds', () => {
  it('is stuck until an operator releases it', () => {
    const scene = given(running).when(hold).announces(`task.stuck ${held}: ${held}`);
    expect(scene.view.next).toEqual({ actor: 'operator', action: 'release' });
    scene.when(releaseHold()).appends('task.released', 'task.unstuck');
  });

  it.each<[string, Step]>([
    ['a run', task()],
    ['another attempt', [task(), start(), failInBootstrap(), wait(30)]],
  ])('does not start %s, even after a message, until it is released', (_, history) => {
    given(history, hold, message()).when(start()).refuses(held);
    expect(given(history, hold, releaseHold()).when(start()).view.presentation.reason).toBe('run_in_progress');
  });

  it('spawns no process for a run that had been claimed', () => {
    const scene = given(task(), start(), hold).when(spawn);
    expect(scene.newest('run.dispatch_refused').data.reason).toBe(held);
  });

  it('refuses a Retry', () => {
    given(crashed, hold).when(retry()).refuses(held, `retry.refused: ${held}`);
  });

  it('offers controllers no finalization', () => {
    const work = (...steps: Step[]) => {
      const scene = given(task(), finalizing(), ...steps);
      return pendingWork(scene.rules, scene.task, bareContext(seconds(0), scene.log.length))?.kind;
    };
    expect([work(), work(hold), work(hold, releaseHold())]).toEqual(['finalization', undefined, 'finalization']);
  });

  it('can be closed instead', () => {
    expect(given(task(), hold, setStatus('done')).view.next).toBeNull();
  });

  it('records neither a second hold nor a needless release', () => {
    given(task(), hold).when(hold).appends();
    given(task()).when(releaseHold()).appends();
  });
});
