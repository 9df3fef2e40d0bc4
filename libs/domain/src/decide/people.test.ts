import { describe, expect, it } from '@jest/globals';
import {
  acknowledgeStop,
  answer,
  approve,
  ask,
  assign,
  attest,
  awaitsReply,
  blocked,
  cancels,
  checkpoint,
  closeRequest,
  completes,
  dependsOn,
  epoch,
  fail,
  failInBootstrap,
  failRetryably,
  finalizeOk,
  finalizes,
  finalizing,
  finish,
  given,
  message,
  operator,
  output,
  parentPaused,
  pause,
  processStopped,
  result,
  resume,
  retry,
  running,
  Scene,
  setStatus,
  spawn,
  start,
  starts,
  stop,
  task,
  terminal,
  timer,
  times,
  turn,
  wait,
  working,
  yielded,
  type Step,
} from '../testing/index.js';

const succeeds = 'run.ended succeeded: terminal_reported';
const offered = (scene: Scene) => scene.run.attempt.offered.map(({ revision }) => revision);

describe('messages', () => {
  it('are all offered in order to a run that starts after them, and a later one is owed the next run', () => {
    const scene = given(task(), message(), message(), message(), start(), message());
    expect(offered(scene)).toEqual([2, 3, 4]);
    const late = scene.newest('task.message_sent').revision;
    expect(offered(scene.given(turn, finish(), start('r2')))).toEqual([late]);
  });

  it.each<[string, Step, number]>([
    ['stay pending while the run only starts up', [spawn, output], 1],
    ['are taken when a turn starts', turn, 0],
    ['are taken when a result is saved', result(), 0],
    ['are not taken by a turn that is reported late', [fail(), turn], 1],
  ])('%s', (_, step, pendingMessages) => {
    given(task(), message(), start(), step).shows({ pendingMessages });
  });

  it('that a failed run never took owe no run, and ride with the next', () => {
    const scene = given(task(), message(), start(), message(), fail()).when(start('r2')).refuses('task_blocked');
    expect(offered(scene.given(retry(), start('r2')))).toHaveLength(2);
  });

  it('are repeated only by the same author with the same key', () => {
    const scene = given(task(), message('m1'), working(), finish());
    expect(scene.when(message('m1')).appends().shows({ status: 'done' }).outcome.repeats).toBe(2);
    scene.given(
      message('m2'),
      message('m1', { ...operator, id: 'other' }),
      message('m1', { ...operator, onBehalfOf: 'u1' }),
    );
    scene.given(stop('m1')).appends('task.stop_requested').shows({ pendingMessages: 3 });
  });

  it('reopen a done task, and its run is told that this is a direct reply', () => {
    const scene = given(running, finish()).when(message()).expect('status todo: message_received').given(working('r2'));
    expect(scene.run.attempt.directReply).toBe(true);
    scene.when(finish(awaitsReply)).expect(succeeds, 'run.finalized: board_response_waiting');
  });

  it('do not reopen a cancelled task', () => {
    given(task(), setStatus('cancelled')).when(message()).expect().shows({ status: 'cancelled' });
  });

  it('close an open approval, and grant nothing', () => {
    const scene = given(running, ask('q1', 'approval'), finish(), message()).shows({ requests: [] });
    scene.when(approve(true)).refuses('request_not_open');
    expect(scene.task.pending.map(({ approved }) => approved)).toEqual([undefined]);
  });

  it('lift neither a Pause nor a dependency', () => {
    given(task(), pause(), message()).when(start()).refuses('task_paused');
    given(task(), dependsOn('open'), message()).when(start()).refuses('dependencies_blocked');
  });

  it('are kept as history, with questions, answers and results', () => {
    const scene = given(task(), message(), working(), ask('q1', 'approval'), approve(false), result(), result());
    expect(
      scene.task.conversation.map(({ kind, revision, approved }) => [kind, ...scene.cited([revision]), approved]),
    ).toEqual([
      ['message', 'task.message_sent', undefined],
      ['question', 'runner.event', undefined],
      ['answer', 'task.request_answered', false],
      ['result', 'runner.event', undefined],
    ]);
  });

  it('are kept as history up to the newest 500', () => {
    const scene = given(
      task(),
      times(500, () => message()),
    );
    const kept = () => [
      scene.task.conversation.length,
      scene.task.conversation[0]?.revision,
      scene.task.conversationCut,
    ];
    expect(kept()).toEqual([500, 2, false]);
    scene.given(message()).shows({ pendingMessages: 501 });
    expect(kept()).toEqual([500, 3, true]);
  });
});

describe('questions and approvals', () => {
  it('owe a run when they are answered after their own has ended', () => {
    const scene = given(running, ask(), ask('q2'), finish(), answer('q2')).shows({ requests: ['q1'] });
    scene.when(start('r2')).expect(...starts('r2'));
    expect(scene.run.attempt.offered.map(({ requestId }) => requestId)).toEqual(['q2']);
  });

  it('take only the kind of answer that they asked for, once', () => {
    const scene = given(running, ask('q1'), ask('a1', 'approval'));
    scene.when(approve(true, 'q1')).refuses('answer_incomplete');
    scene.when(answer('a1')).refuses('answer_incomplete');
    scene.when(approve(false, 'a1')).expect().when(approve(true, 'a1')).refuses('request_not_open');
  });

  it.each<[string, Step, string]>([
    ['the runner resolved it', [closeRequest(true), finish(awaitsReply)], 'board_response_waiting'],
    ['the agent then finished its work', finish(), 'completion_claim_policy_accepted'],
    ['the agent yielded without it', finish(awaitsReply), 'input_pending'],
    ['the request expired first', [closeRequest(false), finish(awaitsReply)], 'input_pending'],
    ['another request was resolved', [closeRequest(true, 'q2'), finish(awaitsReply)], 'input_pending'],
    ['a message came too', [message(), closeRequest(true), finish()], 'input_pending'],
  ])('an answer during the run, when %s', (_, steps, reason) => {
    expect(given(running, ask(), answer(), steps).run.finalization.reason).toBe(reason);
  });

  it('leave a message pending when their answer is taken', () => {
    given(running, message(), ask(), answer(), finish()).shows({ pendingMessages: 1 });
  });

  it('owe no run for an answer that was taken, though an earlier message is pending', () => {
    const scene = given(running, message(), ask(), answer(), closeRequest(true));
    expect(scene.task.debts.map(({ cause }) => cause)).toEqual(['message_received']);
  });

  it('still owe a run for an answer that waits beside a message', () => {
    const scene = given(running, message(), ask(), answer(), closeRequest(false));
    expect(scene.task.debts.map(({ cause }) => cause)).toEqual(['message_received', 'request_answered']);
  });

  it.each<[string, Step, string[]]>([
    ['the runner closes one', [ask('q2'), closeRequest(false)], ['q2']],
    ['the runner asks one again', [ask('q2'), ask('q1')], ['q2', 'q1']],
    ['their run is stopped', [stop(), acknowledgeStop], []],
    ['their run is superseded', [assign('writer'), finish()], []],
    ['their run fails', fail(), ['q1']],
    ['the task is closed', setStatus('done'), []],
    ['the task is set to todo after their run', [finish(), setStatus('todo')], []],
    ['the task is set to todo during their run', setStatus('todo'), ['q1']],
    ['a later run is stopped', [ask('q2'), finish(), answer('q2'), start('r2'), stop(), acknowledgeStop], ['q1']],
    ['one is asked late', [finish(), ask('q2')], ['q1']],
  ])('the open ones, after %s', (_, steps, requests) => {
    given(running, ask(), steps).shows({ requests });
  });

  it('are kept up to the newest 100', () => {
    const requests = Array.from({ length: 100 }, (_, index) => `q${index + 2}`);
    given(
      running,
      times(101, (index) => ask(`q${index}`)),
    ).shows({ requests });
  });
});

describe('Stop', () => {
  it('is ordered once', () => {
    const scene = given(running).when(stop()).expect('run.stop_ordered: stop_requested');
    expect(scene.decided('run.stop_ordered')).toEqual({ pausedBy: null });
    scene.when(stop()).expect().when(pause()).expect();
  });

  it.each<[string, Step]>([
    ['the acknowledgement', acknowledgeStop],
    ['a cancelled terminal', terminal('cancelled')],
    ['a failed terminal', terminal('failed')],
    ['a succeeded terminal with no result', terminal()],
    ['a retryable failure', [checkpoint(), processStopped(), failRetryably()]],
    ['an attestation', attest()],
  ])('makes %s cancel the run, with the status kept and nothing retried', (_, ending) => {
    given(running, stop())
      .when(ending)
      .expect(...cancels())
      .shows({
        status: 'in_progress',
        presentation: 'resolved: cancellation_run_only',
        retry: 'no: run_stopped',
        failure: null,
      });
  });

  it('is immediate between attempts', () => {
    given(task(), start(), failInBootstrap())
      .when(stop())
      .expect('run.stop_ordered: stop_requested', ...cancels());
  });

  it('keeps earlier messages pending without owing a run, and a new message starts one', () => {
    const scene = given(running, message(), stop(), processStopped(), acknowledgeStop)
      .when(start('r2'))
      .refuses('nothing_owed');
    expect(offered(scene.given(message(), start('r2')))).toHaveLength(2);
  });

  it('lets a result that arrives first count', () => {
    given(running, stop(), result())
      .when(acknowledgeStop)
      .expect('run.ended succeeded: result_already_persisted', ...completes);
    given(running, stop())
      .when(finish(blocked))
      .expect(succeeds, ...finalizes('blocked', 'task_wide_blocker_bound'));
  });

  it('suppresses the run that a result would have scheduled', () => {
    given(running, stop()).when(finish(yielded)).expect(succeeds, 'run.finalized: cancellation_run_only');
    given(task(), finalizing(yielded), stop()).when(finalizeOk).expect('run.finalized: cancellation_run_only');
  });

  it('takes back what was owed when no run is live', () => {
    given(running, finish(yielded)).when(stop()).expect().when(start('r2')).refuses('nothing_owed');
  });

  it('can be acknowledged after the run has ended, but not before it was asked for', () => {
    given(running, stop(), terminal('cancelled')).when(acknowledgeStop).expect().appends('run.stop_acknowledged');
    given(running).when(acknowledgeStop).refuses('stop_not_requested');
  });
});

describe.each<[string, string, Step, Step]>([
  ['the task', 't1', pause(), resume()],
  ['its parent', 'parent', [parentPaused(true), timer], [parentPaused(false), timer]],
])('a Pause of %s', (_, pausedBy, paused, resumed) => {
  it('records a Stop that names itself, once', () => {
    const scene = given(running).when(paused).expect('run.stop_ordered: task_paused');
    expect(scene.decided('run.stop_ordered')).toEqual({ pausedBy });
    scene.when(timer).appends();
  });

  it.each<[string, Step]>([
    ['the acknowledgement alone', acknowledgeStop],
    ['a blocked result, then the terminal', [result(blocked), terminal()]],
    ['the terminal, then a blocked result', [terminal(), result(blocked)]],
    ['a blocked result, then a cancelled terminal', [result(blocked), terminal('cancelled')]],
    ['a cancelled terminal, then a blocked result', [terminal('cancelled'), result(blocked)]],
    ['a blocked result, then a failed terminal', [result(blocked), terminal('failed')]],
    ['a failed terminal, then a blocked result', [terminal('failed'), result(blocked)]],
    ['a blocked result, then the acknowledgement', [result(blocked), acknowledgeStop]],
    ['the terminal, then a complete result', [terminal(), result()]],
    ['a yielded result, then the terminal', finish(yielded)],
    ['a failure', fail()],
  ])('leaves it owed one run and not blocked, after %s', (_, ending) => {
    const held = given(running, paused, ending, processStopped()).when(start('r2')).refuses('task_paused');
    const lifted = given(running, paused, resumed, ending, processStopped());
    for (const scene of [held.given(resumed), lifted]) {
      scene.shows({ status: 'in_progress', runs: ['r1 cancelled'] }).given(start('r2'), finish(awaitsReply));
      scene.when(start('r3')).refuses('nothing_owed');
    }
  });

  it('lets a complete result finish the task', () => {
    given(running, paused)
      .when(finish())
      .expect(succeeds, ...completes);
  });

  it('lets a result from before it count', () => {
    given(running, result(blocked), paused)
      .when(terminal())
      .expect(succeeds, ...finalizes('blocked', 'task_wide_blocker_bound'));
  });

  it('ends a run between attempts at once', () => {
    given(task(), start(), failInBootstrap())
      .when(paused)
      .expect('run.stop_ordered: task_paused', ...cancels())
      .given(resumed)
      .when(start('r2'))
      .expect('run.started r2: gates_open');
  });
});

describe('Resume', () => {
  it('is refused on a task that is paused only from above', () => {
    given(task(), parentPaused(true)).when(resume()).refuses('paused_above');
    given(task(), parentPaused(true), pause()).when(resume()).expect();
  });

  it('is harmless on a task that is not paused', () => {
    given(task()).when(resume()).expect();
  });

  it('lifts two Pauses, which date from the first', () => {
    const scene = given(task(), pause(), wait(10), pause());
    expect(scene.view.presentation.since).toBe(epoch);
    scene
      .given(resume())
      .when(start())
      .expect(...starts('r1'));
  });
});
