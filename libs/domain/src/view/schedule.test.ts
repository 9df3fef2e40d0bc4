import { describe, expect, it } from '@jest/globals';
import { pendingWork, wakeAt } from './schedule.js';
import {
  acknowledgeStop,
  anotherAttempt,
  assign,
  crashed,
  dependency,
  dependsOn,
  exhausted,
  failInBootstrap,
  finalizeFails,
  finalizing,
  finish,
  given,
  inventory,
  message,
  parentPaused,
  pause,
  requestProcess,
  resume,
  running,
  seconds,
  setStatus,
  start,
  task,
  timer,
  wait,
  working,
  workspaceHeld,
  type Step,
} from '../testing/index.js';

const held = { runId: 'r1', generation: 1, controllerId: 'c1' };
const run = (reason: string, delay = 0) => ({
  kind: 'run',
  taskId: 't1',
  agent: 'coder',
  reason,
  dueAt: seconds(delay),
});
const finalization = (reason: string, delay: number) => ({ ...run(reason, delay), kind: 'finalization', ...held });

describe('pending work', () => {
  it.each<[string, Step, object | null]>([
    ['a new task', task(), run('task_assigned')],
    ['a task that was assigned later', [task({ assignee: null }), assign('coder')], run('task_assigned')],
    ['a task that was set to todo', [crashed, setStatus('todo')], run('status_todo')],
    ['a task that was resumed', [task(), start(), pause(), acknowledgeStop, resume()], run('pause_lifted')],
    ['a finished dependency', [running, dependsOn('open'), finish(), dependency('done')], run('dependencies_done')],
    ['a successor', [crashed, inventory()], run('replacement_verified', 30)],
    ['a message ahead of a successor', [crashed, inventory(), wait(5), message()], run('message_received', 5)],
    ['another attempt', [task(), start(), failInBootstrap()], { ...run('bootstrap_retry', 30), ...held }],
    [
      'an attempt that the last gate refused',
      [
        task(),
        start(),
        anotherAttempt,
        setStatus('blocked'),
        (scene) => scene.when(requestProcess),
        setStatus('in_progress'),
      ],
      run('dispatch_refused', 30),
    ],
    [
      'an ended run',
      [task(), working('r1', { finalizer: 'controller' }), wait(5), finish()],
      finalization('finalization_pending', 5),
    ],
    [
      'a failed finalization',
      [task(), finalizing(), finalizeFails()],
      finalization('finalization_retry_scheduled', 30),
    ],
    ['a live run', [running, message()], null],
    ['a failed run', crashed, null],
    ['an exhausted finalization', exhausted, null],
    ['a closed gate', [task(), workspaceHeld()], null],
    ['no assignee', [task({ assignee: null }), message()], null],
  ])('for %s', (_, history, work) => {
    const scene = given(history);
    expect(pendingWork(scene.rules, scene.task, scene.context)).toEqual(work);
  });
});

describe('the next wake-up', () => {
  it.each<[string, Step, string | null]>([
    ['is now when a tick would decide something', [running, wait(5), parentPaused(true)], seconds(5)],
    ['is when the controller would count as silent', [running, message()], seconds(1200)],
    ['is when another attempt is due', [task(), start(), failInBootstrap()], seconds(30)],
    ['is never for work that is already due', task(), null],
    ['is never once a silence is on record', [running, wait(1200), timer], null],
    ['is never for an idle task', crashed, null],
  ])('%s', (_, history, time) => {
    const scene = given(history);
    expect(wakeAt(scene.rules, scene.task, scene.context)).toBe(time);
  });
});
