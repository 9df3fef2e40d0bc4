import { describe, expect, it } from '@jest/globals';
import type { Next } from '@runledger/protocol';
import {
  acknowledgeStop,
  around,
  ask,
  assign,
  awaitsReply,
  blocked,
  crashed,
  dependency,
  dependsOn,
  edit,
  exhausted,
  fail,
  failInBootstrap,
  finalizeFails,
  finalizing,
  finish,
  given,
  inventory,
  message,
  parentPaused,
  pause,
  processStopped,
  requestProcess,
  result,
  retry,
  running,
  seconds,
  setStatus,
  start,
  stop,
  task,
  terminal,
  turn,
  wait,
  waitMs,
  working,
  workspaceHeld,
  type Step,
} from '../testing/index.js';

const user = (action: Next['action'], more = {}): Next => ({ actor: 'user', action, ...more });
const runs = (action: Next['action'], more = {}): Next => ({ actor: 'controller', action, ...more });
const attests: Next = { actor: 'operator', action: 'attest', runId: 'r1' };
const waitsFor = (taskId: string): Next => ({ actor: 'task', action: 'finish', taskId });
const due = { dueAt: seconds(30) };
const cycle = [dependsOn('open'), edit({ blockedBy: ['t0'] }), around({ cycle: true })];
const failedWithResult = [task(), working('r1', { finalizer: 'controller' }), result(), terminal('failed')];

type Case = [presentation: string, history: Step, next: Next | null];

describe('presentation', () => {
  it.each<Case>([
    ['resolved: completion_claim_policy_accepted', [running, finish()], null],
    ['resolved: status_changed_by_user', [crashed, setStatus('cancelled')], null],
    ['resolved: status_changed_by_user', [exhausted, setStatus('done')], null],
    ['working: exhausted_finalization_retry', [exhausted, retry(), pause()], runs('finalize')],
    ['working: finalization_retry_scheduled', [task(), finalizing(), finalizeFails()], runs('finalize', due)],
    ['waiting_for_user: question_open', [running, ask()], user('answer', { requestId: 'q1' })],
    [
      'waiting_for_user: approval_open',
      [running, ask('a1', 'approval'), finish()],
      user('answer', { requestId: 'a1' }),
    ],
    ['waiting_for_user: task_paused', [running, pause()], user('resume')],
    ['waiting_for_user: task_paused', [task(), parentPaused(true)], user('resume', { taskId: 'parent' })],
    ['working: run_in_progress', [running, waitMs(1_199_999)], runs('finish_run')],
    ['working: run_in_progress', [running, dependsOn('cancelled')], runs('finish_run')],
    ['working: run_in_progress', [running, cycle], runs('finish_run')],
    ['working: stop_requested', [running, stop()], runs('acknowledge_stop')],
    ['working: finalization_pending', [task(), finalizing()], runs('finalize')],
    ['working: finalization_pending', failedWithResult, runs('finalize')],
    ['working: gates_open', task(), runs('start_run')],
    ['working: gates_open', [crashed, message()], runs('start_run')],
    ['working: gates_open', [task(), start(), failInBootstrap(), wait(3600)], runs('start_run')],
    ['waiting: workspace_busy', [task(), workspaceHeld()], waitsFor('t2')],
    ['waiting: workspace_busy', [task(), workspaceHeld(true)], { ...attests, taskId: 't2', runId: 'other' }],
    ['waiting: workspace_busy', [exhausted, workspaceHeld()], waitsFor('t2')],
    ['waiting: dependencies_blocked', [task(), dependency('open'), edit({ blockedBy: ['t0'] })], waitsFor('t0')],
    ['waiting: dependencies_blocked', [crashed, dependsOn('open')], waitsFor('t0')],
    ['retry_scheduled: bootstrap_retry', [task(), start(), failInBootstrap()], runs('start_run', due)],
    ['retry_scheduled: replacement_verified', [crashed, inventory()], runs('start_run', due)],
    ['resolved: cancellation_run_only', [running, stop(), acknowledgeStop], user('message')],
    ['resolved: board_response_waiting', [running, finish(awaitsReply), workspaceHeld()], user('message')],
    ['resolved: awaiting_input', [task(), stop()], user('message')],
    ['resolved: awaiting_input', [running, setStatus('in_progress'), finish()], user('message')],
  ])('is %s, and not stuck (case %#)', (presentation, history, next) => {
    given(history).shows({ presentation, next, stuck: false });
  });

  it.each<Case>([
    ['waiting_for_user: controller_silent', [running, wait(1200)], attests],
    ['waiting_for_user: process_stop_unproven', [running, fail()], attests],
    ['waiting_for_user: process_stop_unproven', [running, stop(), acknowledgeStop, message()], attests],
    ['waiting_for_user: task_unassigned', task({ assignee: null }), user('assign')],
    ['waiting_for_user: dependency_cycle', [task(), cycle], user('edit_dependencies')],
    ['waiting_for_user: dependency_cycle', [crashed, cycle], user('edit_dependencies')],
    ['waiting_for_user: dependency_cancelled', [task(), dependsOn('cancelled')], user('edit_dependencies')],
    [
      'waiting_for_user: dependency_cancelled',
      [dependency('cancelled'), task({ blockedBy: ['t9', 't0'] })],
      user('edit_dependencies'),
    ],
    ['failed: native_finalization_retry_exhausted', exhausted, user('retry')],
    ['failed: crashed', crashed, user('retry')],
    ['failed: crashed', [task(), start(), turn, fail()], user('retry')],
    ['failed: crashed', [crashed, setStatus('blocked')], user('set_status')],
    ['failed: crashed', [crashed, retry(), setStatus('blocked')], user('set_status')],
    ['failed: crashed', [crashed, assign('writer')], user('message')],
    ['waiting_for_user: task_wide_blocker_bound', [running, finish(blocked)], user('message')],
    ['waiting_for_user: no_live_path', [running, terminal(), start('r2'), terminal()], user('message')],
    ['waiting_for_user: status_changed_by_user', [task(), setStatus('blocked')], user('set_status')],
  ])('is %s, and stuck (case %#)', (presentation, history, next) => {
    given(history).shows({ presentation, next, stuck: true });
  });

  it('dates from the newest record that it rests on', () => {
    const scene = given(task(), wait(10), working(), wait(10), processStopped(), fail(), wait(10));
    const { since, evidence } = scene.view.presentation;
    expect([since, scene.cited(evidence)]).toEqual([seconds(20), ['run.ended']]);
  });

  it('cites the start request that has no stop proof', () => {
    const scene = given(task(), start(), requestProcess, wait(10), fail());
    const { since, evidence } = scene.view.presentation;
    expect([since, scene.cited(evidence)]).toEqual([seconds(10), ['native.process_start_requested', 'run.ended']]);
  });

  it('dates a silence from when it became too long', () => {
    expect(given(running, wait(5000)).view.presentation.since).toBe(seconds(1200));
  });
});
