import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  assign,
  attest,
  awaitsReply,
  checkpoint,
  controllerCheckpoint,
  event,
  fail,
  failRetryably,
  finish,
  given,
  identify,
  inheritCheckpoint,
  inventory,
  message,
  output,
  policy,
  processStopped,
  release,
  requestProcess,
  restart,
  result,
  retry,
  running,
  session,
  spawn,
  start,
  stop,
  task,
  terminal,
  times,
  working,
  type Step,
} from '../testing/index.js';

const owner = [running, checkpoint(), finish(awaitsReply)];
const admissionFails = fail({ code: 'runner_state_identity_mismatch', providerWorkStarted: false });
const followUp = (id: string, ...steps: Step[]) => [message(), start(id), inheritCheckpoint(), steps];

describe('the resume source', () => {
  it('is nothing before the first run', () => {
    given(task()).shows({ resume: 'not from null: no_prior_run' });
  });

  it('is the newest run with a checkpoint, and the next run is given it', () => {
    const scene = given(owner, message(), working('r2'), checkpoint({ cursor: 'cursor-2' }), finish(), message());
    const expected = {
      runId: 'r2',
      usable: true,
      reason: 'source_checkpointed',
      skipped: [],
      checkpoint: { ...session, cursor: 'cursor-2' },
      evidence: [scene.newest('native.checkpoint_saved').revision, scene.newest('run.ended').revision],
    };
    expect(scene.view.resume).toEqual(expected);
    expect(scene.given(start('r3')).run.attempt.resume).toEqual(expected);
  });

  it('can rest on a controller checkpoint alone', () => {
    const { resume: source } = given(task(), start(), controllerCheckpoint, fail()).view;
    expect([source.runId, source.usable, source.checkpoint]).toEqual(['r1', true, undefined]);
  });

  it('passes over a run that left no trace', () => {
    given(owner, message(), start('r2'), fail()).shows({ resume: 'from r1: source_checkpointed', skipped: [] });
  });

  it("is never another agent's run", () => {
    given(owner, assign('writer')).shows({ resume: 'not from null: no_prior_run' });
    given(owner, assign('writer'), working('r2', { agent: 'writer' }), finish(), assign('coder')).shows({
      resume: 'from r1: source_checkpointed',
    });
  });

  it('lies within the 32 newest runs', () => {
    const traceless = (index: number) => [message(), start(`empty-${index}`), fail()];
    const scene = given(owner, times(31, traceless)).shows({ resume: 'from r1: source_checkpointed' });
    scene.given(traceless(32)).shows({ resume: 'not from null: no_prior_run' });
  });

  it('of another attempt is its own checkpoint', () => {
    const scene = given(owner, message(), working('r2'), checkpoint(), processStopped(), failRetryably());
    scene.shows({ resume: 'from r2: exact_checkpoint_resume', skipped: [] });
  });

  it('of another attempt with no checkpoint leaves out the run being recovered', () => {
    const { run } = given(owner, followUp('r2', requestProcess, restart(), start('r2')));
    expect([run.attempt.resume.runId, run.attempt.resume.usable]).toEqual(['r1', true]);
  });
});

describe('a follow-up that failed before any provider work', () => {
  it('is skipped, so that Retry continues from the last committed owner', () => {
    const scene = given(owner, followUp('r2', admissionFails)).shows({
      resume: 'from r1: unstarted_follow_ups_skipped',
      skipped: ['r2'],
      retry: 'continue: resume_source_usable',
    });
    expect(scene.cited(scene.view.resume.evidence)).toEqual(['native.checkpoint_saved', 'run.ended', 'run.failed']);
    expect(scene.given(retry('r2'), start('r3')).run.attempt.resume.checkpoint).toEqual({
      ...session,
      cursor: 'cursor-1',
    });
  });

  it('is skipped when the owner ran remotely and was committed by recovery', () => {
    const recovered = [task(), working('r1', { placement: 'remote' }), checkpoint(), result(), restart()];
    given(recovered, followUp('r2', admissionFails)).shows({ resume: 'from r1: unstarted_follow_ups_skipped' });
  });

  it('is skipped twice after two failed follow-ups', () => {
    given(owner, followUp('r2', admissionFails), retry('r2'), start('r3'), inheritCheckpoint(), admissionFails)
      .shows({ resume: 'from r1: unstarted_follow_ups_skipped', skipped: ['r3', 'r2'] })
      .when(retry('r3'))
      .expect('retry.admitted continue: resume_source_usable', 'status todo: retry_admitted');
  });

  it('is skipped once its controller releases it', () => {
    given(owner, followUp('r2', fail({ providerWorkStarted: false, released: false }), release)).shows({
      skipped: ['r2'],
    });
  });

  const unstarted = { providerWorkStarted: false };

  it.each<[string, Step]>([
    ['a process identity', [identify(), admissionFails]],
    ['a process request', [requestProcess, admissionFails]],
    ['a provider event', [output, admissionFails]],
    ['a provider event that came late', [admissionFails, output]],
    ['a receipt that provider work started', fail()],
    ['no receipt at all', [attest('r2'), release]],
    ['a controller that still holds it', fail({ ...unstarted, released: false })],
    ['a release from an earlier attempt only', [anotherAttempt, fail({ ...unstarted, released: false })]],
    ['a result', [result(), terminal('failed'), release]],
    ['another provider session', [inheritCheckpoint({ providerSessionId: 'thread-2' }), admissionFails]],
    ['another backend', [inheritCheckpoint({ backend: 'other' }), admissionFails]],
    ['another driver', [inheritCheckpoint({ driver: 'claude' }), admissionFails]],
    ['timed out', fail({ ...unstarted, state: 'timed_out' })],
    ['been interrupted', fail({ ...unstarted, state: 'interrupted' })],
    ['been cancelled', [stop(), admissionFails]],
  ])('stays the source when it has %s', (_, steps) => {
    given(owner, followUp('r2', steps)).shows({ resume: 'not from r2: source_has_no_checkpoint', skipped: [] });
  });

  it.each<[string, Step]>([
    ['a controller checkpoint', controllerCheckpoint],
    ['a cursor', checkpoint({ cursor: 'cursor-2' })],
  ])('stays the source, and is usable, when it has %s', (_, step) => {
    given(owner, followUp('r2', step, admissionFails)).shows({ resume: 'from r2: source_checkpointed', skipped: [] });
  });

  it('stays the source when it is legacy', () => {
    given(owner, message(), start('r2', { mode: 'legacy' }), inheritCheckpoint(), admissionFails).shows({
      resume: 'not from r2: source_legacy',
      skipped: [],
    });
  });

  it('stays the source when any skipped run names another session', () => {
    const stray = [inheritCheckpoint({ providerSessionId: 'thread-2' }), admissionFails];
    given(owner, followUp('r2', stray), followUp('r3', admissionFails)).shows({
      resume: 'not from r3: source_has_no_checkpoint',
      skipped: [],
    });
  });

  it('stays the source when the run behind it names no session', () => {
    given(running, finish(), followUp('r2', admissionFails)).shows({ resume: 'not from r2: source_has_no_checkpoint' });
  });

  it('stays the source when no other run is left in the window', () => {
    given(
      policy({ resume: { window: 2 } }),
      owner,
      followUp('r2', admissionFails),
      followUp('r3', admissionFails),
    ).shows({ resume: 'not from r3: source_has_no_checkpoint', skipped: [] });
  });

  it('stays the source when the policy skips nothing', () => {
    given(owner, followUp('r2', admissionFails), policy({ resume: { skipUnstartedFollowUps: false } })).shows({
      resume: 'not from r2: source_has_no_checkpoint',
      retry: 'fresh_session: resume_source_unusable',
    });
  });
});

describe('a source that is not usable', () => {
  it.each<[string, string, Step]>([
    ['is legacy', 'source_legacy', [start('r2', { mode: 'legacy' }), fail()]],
    ['is unfinished', 'source_unfinished', start('r2')],
    ['is unfinished, checkpoint or not', 'source_unfinished', [start('r2'), checkpoint()]],
    ['was replaced', 'source_replaced', [working('r2'), checkpoint(), processStopped(), fail(), inventory()]],
    ['had only a process', 'source_has_no_checkpoint', [start('r2'), spawn, fail()]],
    ['had only a runner event', 'source_has_no_checkpoint', [start('r2'), output, fail()]],
  ])('is never searched behind when it %s', (_, reason, steps) => {
    const scene = given(owner, message(), steps).shows({ resume: `not from r2: ${reason}` });
    expect(scene.view.resume.checkpoint).toBeUndefined();
  });

  it('has another tool contract than the run being started', () => {
    const saved = [task(), working('r1', { toolContract: 'tools-1' }), checkpoint(), finish(), message()];
    given(saved).shows({ resume: 'from r1: source_checkpointed' });
    const { usable, reason } = given(saved, start('r2', { toolContract: 'tools-2' })).run.attempt.resume;
    expect([usable, reason]).toEqual([false, 'tool_contract_changed']);
  });

  it('has a session that a later run failed to find', () => {
    given(owner, message(), start('r2'), fail({ code: 'provider_session_missing', providerWorkStarted: false }))
      .shows({ resume: 'not from r1: provider_session_missing', retry: 'fresh_session: resume_source_unusable' })
      .given(retry('r2'), working('r3'), checkpoint({ providerSessionId: 'thread-2' }), finish())
      .shows({ resume: 'from r3: source_checkpointed' });
  });

  it('has a session that its runner reported missing', () => {
    given(
      running,
      checkpoint(),
      event({ signal: 'error', code: 'provider_session_missing' }),
      terminal('failed'),
    ).shows({ resume: 'not from r1: provider_session_missing' });
  });

  it('is not made so by a run that sought no session', () => {
    const missing = fail({ code: 'provider_session_missing' });
    given(task(), start(), missing, checkpoint()).shows({ resume: 'from r1: source_checkpointed' });
  });
});
