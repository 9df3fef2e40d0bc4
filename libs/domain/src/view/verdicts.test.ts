import { describe, expect, it } from '@jest/globals';
import * as step from '../testing/index.js';
import { verdicts } from './verdicts.js';

const { assign, checkpoint, crashed, fail, finish, given, inheritCheckpoint, message, policy, running, start } = step;

const owner = [running, checkpoint(), finish(step.awaitsReply), message()];
const unstarted = fail({ providerWorkStarted: false });
const followUp = [owner, start('r2'), inheritCheckpoint()];
const verdictsOf = ({ rules, task, context }: step.Scene) => verdicts(rules, task, context);

describe('why the resume source was not skipped', () => {
  it.each<[string, step.Step, string[]]>([
    ['skip_run_not_failed', [followUp, unstarted], ['run.ended']],
    ['skip_work_not_ruled_out', [followUp, fail()], ['run.failed']],
    ['skip_run_not_released', [followUp, fail({ providerWorkStarted: false, released: false })], ['run.ended']],
    ['skip_run_had_process', [followUp, step.requestProcess, unstarted], ['native.process_start_requested']],
    ['skip_run_had_events', [followUp, step.output, unstarted], ['runner.event']],
    [
      'skip_controller_checkpoint',
      [followUp, step.controllerCheckpoint, unstarted],
      ['native.controller_checkpoint_saved'],
    ],
    ['skip_own_checkpoint', [followUp, checkpoint(), unstarted], ['native.checkpoint_saved']],
    ['skip_disabled', [followUp, unstarted, policy({ resume: { skipUnstartedFollowUps: false } })], ['run.failed']],
    [
      'skip_other_session',
      [owner, start('r2'), inheritCheckpoint({ providerSessionId: 'other' }), unstarted],
      ['native.checkpoint_saved', 'native.checkpoint_saved'],
    ],
    ['skip_nothing_behind', [step.task(), start(), inheritCheckpoint(), unstarted], ['run.started']],
  ])('is %s', (reason, history, cited) => {
    const scene = given(history);
    const { kept } = verdictsOf(scene);
    expect([kept?.reason, scene.cited(kept?.evidence.map(({ revision }) => revision) ?? [])]).toEqual([reason, cited]);
  });

  it('is nothing when there is no source', () => {
    expect(verdictsOf(given(step.task())).kept).toBeUndefined();
  });
});

describe('the gates of the next run', () => {
  it.each(['blocked', 'in_review'] as const)('stay shut after a failure that shows as %s', (failedRunStatus) => {
    const scene = given(policy({ task: { failedRunStatus } }), crashed, assign('writer'));
    expect(verdictsOf(scene).start.reason).toBe('task_blocked');
    expect(verdictsOf(scene.given(message())).start.reason).toBe('gates_open');
  });
});
