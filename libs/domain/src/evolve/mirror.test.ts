import { describe, expect, it } from '@jest/globals';
import { pendingWork, secondOpinion, verdicts, wakeAt } from '../index.js';
import * as native from '../testing/index.js';
import { given, policy, seconds, wait, type Step } from '../testing/index.js';
import {
  blocked,
  claim,
  coordinator,
  created,
  failed,
  imported,
  logged,
  mirror,
  owner,
  saved,
  seen,
  taskSeen,
  unstarted,
} from '../testing/mirror.js';

describe('a mirror', () => {
  it.each<[string, Step]>([
    ['its own creation', native.task()],
    ['a message', native.message()],
    ['an edit', native.setStatus('done')],
    ['a Retry', native.retry()],
    ['a Pause', native.pause()],
    ['a start', native.start('r2')],
    ['a fact', native.heartbeat],
    ['an event', native.turn],
  ])('refuses %s', (_, command) => {
    given(mirror, created('r1')).when(command).refuses('task_is_mirror');
  });

  it('offers no work, needs no timer and stands still, though a run is due there', () => {
    const scene = given(mirror, created('r1'), seen('r1', { state: 'retry_scheduled', dueAt: seconds(30) }));
    expect(wakeAt(scene.rules, scene.task, scene.context)).toBeNull();
    scene.given(wait(60), native.timer).appends().shows({ presentation: 'retry_scheduled: mirror_queued' });
    expect(pendingWork(scene.rules, scene.task, scene.context)).toBeNull();
  });

  it('calls a running run silent only when its lease had run out', () => {
    given(mirror, created('r1'), seen('r1', { state: 'running' }), wait(86_400))
      .shows({ presentation: 'working: run_in_progress' })
      .given(seen('r1', { state: 'running', abandoned: true }))
      .shows({ presentation: 'waiting_for_user: controller_silent', stuck: true });
  });

  it('takes a result from a run that was queued when it was last seen', () => {
    const result = imported('runner.event', { signal: 'result', ...claim }, 'r1');
    const scene = given(mirror, created('r1'), seen('r1', { state: 'retry_scheduled' }), result);
    expect([scene.run.state, scene.run.result?.disposition]).toEqual(['running', 'done']);
  });

  it('stays stuck after a comment that led to no run', () => {
    const comment = imported('mirror.commented', { byPerson: true });
    given(owner, created('r2'), seen('r2', unstarted), blocked, comment).shows({ stuck: true, pendingMessages: 1 });
  });

  it.each([
    ['mirror_shelved', 'resolved'],
    ['mirror_with_person', 'resolved'],
    ['question_open', 'waiting_for_user'],
  ] as const)('is not stuck while it rests: %s', (rest, state) => {
    given(mirror, taskSeen({ assignee: null, rest })).shows({ presentation: `${state}: ${rest}`, stuck: false });
  });

  it("keeps a person's block, which a snapshot only repeats", () => {
    const block = imported('mirror.task_changed', { status: 'blocked', by: 'person' });
    given(owner, created('r2'), seen('r2', unstarted), block, blocked).shows({ retry: 'no: task_blocked' });
  });
});

describe("a mirror's evidence", () => {
  it('lets a follow-up be skipped when every guard can be seen', () => {
    given(owner, created('r2'), seen('r2', unstarted), coordinator('r2'), blocked)
      .shows({ presentation: 'failed: crashed', retry: 'continue: resume_source_usable', skipped: ['r2'] })
      .given(policy({ resume: { skipUnstartedFollowUps: false } }))
      .shows({ resume: 'not from r2: source_has_no_checkpoint' });
  });

  it.each<[string, Step]>([
    ['skip_evidence_unseen', [seen('r2', { ...unstarted, unseen: true }), coordinator('r2')]],
    ['skip_run_not_released', seen('r2', unstarted)],
    ['skip_run_not_released', [seen('r2', unstarted), coordinator('r2', { released: false })]],
    ['skip_work_not_ruled_out', [seen('r2', { ...unstarted, providerWorkStarted: null }), coordinator('r2')]],
    ['skip_run_had_process', [seen('r2', { ...unstarted, process: 'named' }), coordinator('r2')]],
    ['skip_run_had_events', [logged('r2', 'work'), seen('r2', unstarted), coordinator('r2')]],
    ['skip_controller_checkpoint', [seen('r2', { ...unstarted, controllerCheckpoint: true }), coordinator('r2')]],
  ])('keeps the follow-up as the source: %s', (reason, steps) => {
    const scene = given(owner, created('r2'), steps).shows({ skipped: [] });
    expect(verdicts(scene.rules, scene.task, scene.context).kept?.reason).toBe(reason);
  });

  it.each<[string, Step, boolean]>([
    ['no record of a process', seen('r1', failed), false],
    ['a schema that records no process', seen('r1', { ...unstarted, process: 'unknown' }), false],
    ['a start after the stop', [logged('r1', 'stop'), logged('r1', 'process'), seen('r1', failed)], false],
    ['a stop after the start', [logged('r1', 'process'), logged('r1', 'stop'), seen('r1', failed)], true],
    ['an exit', [logged('r1', 'process'), seen('r1', { ...failed, process: 'exited' })], true],
    ['the word that no work began', seen('r1', unstarted), true],
  ])('proves a stop or not: %s', (_, steps, proved) => {
    const retry = proved ? 'fresh_session: resume_source_unusable' : 'no: process_stop_unproven';
    given(mirror, created('r1'), steps).shows({ retry });
  });

  it('offers the saved result again, whichever snapshot comes first', () => {
    const [run, gaveUp] = [seen('r1', { finalizes: true }), coordinator('r1', { finalization: 'exhausted' })];
    for (const snapshots of [
      [run, gaveUp],
      [gaveUp, run],
    ]) {
      given(mirror, created('r1'), saved('r1'), snapshots).shows({
        presentation: 'failed: native_finalization_retry_exhausted',
        retry: 'finalize_result: exhausted_finalization_retry',
      });
    }
  });

  it.each<[string[] | null, Step, string]>([
    [['objective'], [], 'completion_claim_policy_accepted'],
    [null, [], 'completion_evidence_incomplete'],
    [['objective'], imported('mirror.commented', { byPerson: true }), 'input_pending'],
  ])('gives a second opinion on a result, with the criteria %j', (criteria, steps, reason) => {
    const scene = given(mirror, created('r1', criteria), steps, saved('r1'));
    const { task, context } = scene;
    expect(secondOpinion(scene.rules, task, context, scene.given(seen('r1')).run).reason).toBe(reason);
  });
});
