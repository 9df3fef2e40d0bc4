import { describe, expect, it } from '@jest/globals';
import type { Reason } from '@runledger/protocol';
import { obstacle } from './obstacle.js';
import {
  crashed,
  dependsOn,
  fail,
  finalizeFails,
  finalizing,
  given,
  inventory,
  parentPaused,
  pause,
  running,
  seconds,
  task,
  workspaceHeld,
  type Step,
} from '../testing/index.js';

describe('a refusal names what stands in the way', () => {
  it.each<[Reason, Step, object]>([
    ['run_active', running, { runId: 'r1' }],
    ['stale_run', crashed, { runId: 'r1' }],
    ['stale_run', task(), {}],
    ['process_stop_unproven', [running, fail()], { runId: 'r1' }],
    ['task_paused', [task(), pause()], { taskId: 't1' }],
    ['paused_above', [task(), parentPaused(true)], { taskId: 'parent' }],
    ['dependencies_blocked', [task(), dependsOn('open')], { taskId: 't0' }],
    ['not_due', [crashed, inventory()], { dueAt: seconds(30) }],
    ['not_due', [task(), finalizing(), finalizeFails()], { dueAt: seconds(30) }],
    ['workspace_busy', [task(), workspaceHeld()], { taskId: 't2', runId: 'other' }],
    ['task_blocked', [crashed, workspaceHeld()], {}],
  ])('%s (case %#)', (reason, history, named) => {
    const scene = given(history);
    expect(obstacle(scene.task, scene.context, reason)).toEqual(named);
  });
});
