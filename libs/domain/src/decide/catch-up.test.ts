import { describe, expect, it } from '@jest/globals';
import { needsCycleCheck } from '../index.js';
import {
  around,
  assign,
  dependency,
  dependsOn,
  edit,
  fail,
  finish,
  given,
  processStopped,
  retry,
  running,
  setStatus,
  task,
  timer,
  wait,
} from '../testing/index.js';

describe('dependencies', () => {
  const edited = [task(), dependency('open'), edit({ blockedBy: ['t0'] })];

  it('are awaited once, and finish once', () => {
    const scene = given(dependency('open'), task({ blockedBy: ['t0'] })).expect(
      'task.dependencies_awaited: dependencies_blocked',
    );
    scene.when(timer).appends();
    scene
      .given(dependency('done'))
      .when(timer)
      .expect('task.dependencies_finished: dependencies_done')
      .when(timer)
      .appends();
  });

  it('lift their block when a person removes them', () => {
    given(running, dependsOn('open'), finish())
      .when(edit({ blockedBy: [] }))
      .expect('task.dependencies_finished: dependencies_done', 'status todo: dependencies_done')
      .when(timer)
      .appends();
  });

  it("never lift a person's block", () => {
    given(task(), dependsOn('open'), setStatus('blocked'), dependency('done'), timer).shows({ status: 'blocked' });
  });

  it('are not followed for a closed task', () => {
    given(task(), dependsOn('open'), setStatus('cancelled'))
      .when(timer)
      .appends()
      .given(dependency('done'), timer)
      .appends();
  });

  it('are kept by an edit that does not name them', () => {
    expect(given(edited, assign('writer')).view.blockedBy).toEqual(['t0']);
  });

  it('that would form a cycle are refused', () => {
    given(task(), around({ cycle: true }))
      .when(edit({ blockedBy: ['t0'] }))
      .refuses('dependency_cycle');
  });

  it('are checked for a cycle again once the edit is in the log', () => {
    const scene = given(edited).expect('task.dependencies_awaited: dependencies_blocked');
    expect(needsCycleCheck(scene.task)).toBe(true);
    scene.when(timer).expect('task.cycle_checked: dependencies_acyclic');
    expect(needsCycleCheck(scene.task)).toBe(false);
  });

  it('that form a cycle in a race ask a person, until the cycle is broken', () => {
    const scene = given(edited, around({ cycle: true }))
      .when(timer)
      .expect('task.cycle_checked: dependency_cycle');
    scene.announces('task.stuck dependency_cycle: dependency_cycle').when(timer).appends();
    scene.when(assign('writer')).expect();
    scene
      .given(around({ cycle: false }))
      .when(timer)
      .expect('task.cycle_checked: dependencies_acyclic');
  });

  it('are checked for a cycle when the edit is the newest record', () => {
    given(task(), dependency('done'), edit({ blockedBy: ['t0'] }))
      .when(timer)
      .appends('task.cycle_checked');
  });
});

describe('being stuck', () => {
  it('goes on record once for each cause, and again when it is over', () => {
    const scene = given(running).when(fail()).announces('task.stuck process_stop_unproven: process_stop_unproven');
    scene.when(timer).appends();
    scene.when(processStopped()).announces('task.stuck crashed: run_failed');
    expect(scene.decided('task.stuck')).toEqual({ state: 'failed', cause: 'crashed', status: 'blocked' });
    scene.when(retry()).announces('task.unstuck: no_longer_stuck').when(timer).appends();
  });

  it('is noticed by a timer when a controller falls silent', () => {
    given(running, wait(1200)).when(timer).announces('task.stuck controller_silent: controller_silent');
  });
});
