import { describe, expect, it } from '@jest/globals';
import { wakeAt } from '../index.js';
import {
  acknowledgeStop,
  around,
  cancels,
  checkpoint,
  dependency,
  dependsOn,
  fail,
  failRetryably,
  finalizing,
  given,
  pause,
  processStopped,
  running,
  seconds,
  setStatus,
  start,
  stop,
  task,
  timer,
  wait,
  waitMs,
  working,
  workspaceClaimed,
  type Scene,
  type Step,
} from '../testing/index.js';
import { workspaceHolder } from './stop-proof.js';

describe('a run between attempts whose task gains a dependency', () => {
  const between = [working(), checkpoint(), processStopped(), failRetryably()];
  const inWorkspace = [workspaceClaimed(1), task({ workspace: 'repo' }), between];

  it('gives up its workspace, which the dependency may need, and another run goes on from its checkpoint', () => {
    const yielding = given(dependency('done'), inWorkspace, dependsOn('done'), dependency('open'))
      .when(timer)
      .expect('task.dependencies_awaited: dependencies_blocked', ...cancels('dependencies_blocked'));
    expect(workspaceHolder(yielding.task)).toBeNull();
    yielding.given(dependency('done'), workspaceClaimed(2), start('r2'));
    expect(yielding.run.attempt.resume).toMatchObject({ runId: 'r1', usable: true });
  });

  it('keeps its attempt if it has no workspace', () => {
    given(task(), between, dependsOn('open')).shows({ runs: ['r1 retry_scheduled'] });
  });

  it('keeps its attempt if the dependency is done', () => {
    given(inWorkspace, dependsOn('done')).shows({ runs: ['r1 retry_scheduled'] });
  });
});

describe('a task that waits for the workspace of a silent run', () => {
  const behind = (history: Step) => {
    const holder = workspaceHolder(given(history).task);
    const workspace = { claim: null, holder: holder && { ...holder, taskId: 't2', revision: 1 } };
    return given(task({ workspace: 'repo' }), around({ workspace }));
  };
  const wakes = (scene: Scene) => wakeAt(scene.rules, scene.task, scene.context);
  const closedMidRun = [running, setStatus('cancelled')];

  it.each<[string, Step]>([
    ['was closed during the run', closedMidRun],
    ['was closed after the run failed', [running, fail(), setStatus('done')]],
    ['was stopped, and no proof came', [running, stop(), acknowledgeStop]],
  ])('asks an operator when the other task %s, since that one never will', (_, history) => {
    const scene = behind(history);
    expect(wakes(scene)).toBe(seconds(1200));
    scene.given(waitMs(1_199_999)).shows({ presentation: 'waiting: workspace_busy' });
    scene.given(waitMs(1)).shows({
      presentation: 'waiting_for_user: controller_silent',
      next: { actor: 'operator', action: 'attest', taskId: 't2', runId: 'r1' },
      stuck: true,
    });
  });

  it.each<[string, Step]>([
    ['is open, and asks for itself', running],
    ['is open and has failed, and asks for itself', [running, fail()]],
    ['has only a finalization left, which any controller can take', [task(), finalizing(), setStatus('done')]],
  ])('goes on waiting when the other task %s', (_, history) => {
    const scene = behind(history);
    expect(wakes(scene)).toBeNull();
    scene.given(wait(1200)).shows({ presentation: 'waiting: workspace_busy' });
  });

  it('sets no timer while something else holds it', () => {
    expect(wakes(behind(closedMidRun).given(pause()))).toBeNull();
  });
});
