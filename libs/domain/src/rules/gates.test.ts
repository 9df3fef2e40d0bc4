import { describe, expect, it } from '@jest/globals';
import {
  acknowledgeStop,
  assign,
  awaitsReply,
  begin,
  blocked,
  claim,
  crashed,
  dependency,
  dependsOn,
  fail,
  failInBootstrap,
  failsToFinalizeThrice,
  finalizeFails,
  finalizing,
  finish,
  given,
  inventory,
  message,
  parentPaused,
  pause,
  policy,
  processStopped,
  resume,
  retry,
  running,
  setStatus,
  start,
  starts,
  stop,
  task,
  terminal,
  timer,
  times,
  wait,
  waitMs,
  working,
  workspaceHeld,
  yielded,
  type Step,
} from '../testing/index.js';

describe('a task is owed a run', () => {
  const idle = [running, finish(awaitsReply)];

  it('once it is assigned, and starting makes it in_progress', () => {
    const scene = given(task())
      .when(start())
      .expect(...starts('r1'));
    expect(scene.decided('run.started')).toEqual({
      claim: claim('r1'),
      resume: { runId: null, usable: false, reason: 'no_prior_run', skipped: [], evidence: [] },
      directReply: false,
      automatic: false,
      attempt: 1,
      generation: 1,
      stopBasis: null,
      workspaceClaim: null,
    });
  });

  it('when it is assigned later', () => {
    given(task({ assignee: null }), assign('coder'))
      .when(start())
      .expect(...starts('r1'));
  });

  it('when it is assigned to another agent, who alone is offered its messages', () => {
    const scene = given(idle, message(), assign('writer'));
    scene.when(start('r2')).refuses('task_reassigned');
    scene.when(start('r2', { agent: 'writer' })).expect('run.started r2: gates_open');
    expect(scene.cited(scene.run.attempt.offered.map(({ revision }) => revision))).toEqual(['task.message_sent']);
  });

  it('when a person sets it to todo', () => {
    given(idle, setStatus('todo'))
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('when it gets a message', () => {
    given(idle, message()).when(start('r2')).expect('run.started r2: gates_open');
  });

  it('when its last dependency finishes', () => {
    given(idle, dependsOn('open'), dependency('done'))
      .when(start('r2'))
      .expect('task.dependencies_finished: dependencies_done', 'run.started r2: gates_open');
  });

  it.each<[string, Step]>([
    ['nothing happens', []],
    ['it is assigned to the same agent again', assign('coder')],
    ['a person sets it to in_progress', setStatus('in_progress')],
    ['a person sets it to in_review', setStatus('in_review')],
    ['a Pause that interrupted nothing is lifted', [pause(), resume()]],
    ['it gains a dependency that is already done', dependsOn('done')],
  ])('but not when %s', (_, step) => {
    given(idle, step).when(start('r2')).refuses('nothing_owed');
  });

  it('only once, however many reasons it had', () => {
    given(task(), message(), setStatus('todo'), working(), finish(awaitsReply))
      .when(start('r2'))
      .refuses('nothing_owed');
  });

  it('no longer for an automatic reason once a person asks for review', () => {
    given(running, finish(yielded), setStatus('in_review')).when(start('r2')).refuses('nothing_owed');
    given(idle, message(), setStatus('in_review'))
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('no longer for a message that came during a run that then failed', () => {
    given(running, message(), processStopped(), fail(), setStatus('in_progress'))
      .when(start('r2'))
      .refuses('nothing_owed');
  });

  it('once for each cause, so that its state stays small', () => {
    const { debts } = given(
      task({ assignee: null }),
      times(3, () => message()),
    ).task;
    expect(debts.map(({ cause }) => cause)).toEqual(['message_received']);
  });

  it('no longer once it has been closed', () => {
    given(task(), setStatus('cancelled'), setStatus('in_progress')).when(start()).refuses('nothing_owed');
  });
});

describe('the gates of a start', () => {
  it.each<[string, Step]>([
    ['task_closed', [task(), setStatus('done')]],
    ['task_closed', [task(), setStatus('cancelled')]],
    ['task_unassigned', task({ assignee: null })],
    ['task_reassigned', task({ assignee: 'writer' })],
    ['task_paused', [task(), pause()]],
    ['task_paused', [task(), parentPaused(true)]],
    ['run_active', [running, message()]],
    ['run_active', [task(), finalizing(), message()]],
    ['run_active', [task(), finalizing(), finalizeFails(), message()]],
    ['process_stop_unproven', [running, fail(), message()]],
    ['dependencies_blocked', [task(), dependsOn('open')]],
    ['dependencies_blocked', [task(), dependsOn('cancelled')]],
    ['task_blocked', [task(), setStatus('blocked')]],
    ['task_blocked', crashed],
    ['nothing_owed', [task(), stop()]],
    ['not_due', [task(), start(), failInBootstrap(), waitMs(29_999)]],
    ['automatic_runs_exhausted', [policy({ task: { maxAutomaticRuns: 0 } }), running, finish(yielded)]],
    ['workspace_busy', [task({ workspace: 'repo' }), workspaceHeld()]],
  ])('refuse with %s (case %#)', (reason, history) => {
    expect(given(history).when(start('r2')).outcome.refusal?.reason).toBe(reason);
  });

  it('are checked in order', () => {
    const { refusal } = given(running, finish(yielded), workspaceHeld()).when(start('r2')).outcome;
    expect([...(refusal?.passed ?? []), refusal?.reason]).toEqual([
      'task_closed',
      'held_after_restore',
      'task_unassigned',
      'task_reassigned',
      'task_paused',
      'run_active',
      'process_stop_unproven',
      'dependencies_blocked',
      'task_blocked',
      'nothing_owed',
      'not_due',
      'automatic_runs_exhausted',
      'action_outcome_unknown',
      'late_evidence',
      'workspace_busy',
    ]);
  });

  it('let exactly one of two starts through', () => {
    given(task(), start('r1'))
      .when(start('r2'))
      .refuses('run_active')
      .shows({ runs: ['r1 running'] });
  });

  it('admit the next run once the last was cancelled, with no lock to clear', () => {
    given(task(), start(), stop(), acknowledgeStop, message()).when(start('r2')).expect('run.started r2: gates_open');
  });

  it('take a dependency that could not be read as not done', () => {
    given(dependency('done'), task({ blockedBy: ['t0', 'unread'] }))
      .when(start())
      .refuses('dependencies_blocked');
  });

  it('hold automatic work, but not a message, behind an action with no receipt', () => {
    given(running, begin(), processStopped(), terminal('cancelled'), dependsOn('open'), dependency('done'), timer)
      .when(start('r2'))
      .refuses('action_outcome_unknown')
      .shows({ presentation: 'waiting_for_user: action_outcome_unknown', next: { actor: 'user', action: 'message' } })
      .given(message())
      .when(start('r2'))
      .expect('run.started r2: gates_open');
  });

  it('ask no receipts of a run that succeeded', () => {
    given(running, begin(), finish(yielded)).when(start('r2')).expect('run.started r2: gates_open');
  });
});

describe('a block', () => {
  it('that a person set is lifted only by a status edit', () => {
    const scene = given(task(), setStatus('blocked'), message());
    scene.when(start()).refuses('task_blocked');
    scene.given(setStatus('in_progress')).when(start()).expect('run.started r1: gates_open');
  });

  it.each<[string, Step]>([
    ['a failure', crashed],
    ['the agent', [running, finish(blocked)]],
  ])('that %s set opens to a message, and the status changes when the run starts', (_, history) => {
    given(history, assign('writer'), assign('coder'))
      .when(start('r2'))
      .refuses('task_blocked')
      .given(message())
      .shows({ status: 'blocked' })
      .when(start('r2'))
      .expect(...starts('r2'));
  });

  it('is not opened by a message from before it', () => {
    given(task(), finalizing(), message(), failsToFinalizeThrice('disk_full', 'workspace'))
      .when(start('r2'))
      .refuses('task_blocked');
  });

  it('that the policy shows as in_review holds the same work', () => {
    const inReview = policy({ task: { failedRunStatus: 'in_review' } });
    const scene = given(inReview, crashed).when(start('r2')).refuses('nothing_owed');
    scene.given(dependsOn('open'), dependency('done'), timer).when(start('r2')).refuses('task_blocked');
    scene
      .given(assign('writer'))
      .when(start('r2', { agent: 'writer' }))
      .refuses('task_blocked')
      .given(message())
      .when(start('r2', { agent: 'writer' }))
      .expect(...starts('r2'));
  });
});

describe('automatic runs', () => {
  const yieldsAgain = (index: number) => [start(`auto-${index}`), finish(yielded)];
  const capped = policy({ task: { maxAutomaticRuns: 3 } });
  const usedUp = [capped, running, finish(yielded), times(3, yieldsAgain)];

  it('stop at ten, and the task goes to in_review', () => {
    given(running, finish(yielded), times(9, yieldsAgain), start('last'))
      .when(finish(yielded))
      .expect(
        'run.ended succeeded: terminal_reported',
        'run.finalized: live_continuation_registered',
        'task.run_scheduled in 0s: live_continuation_registered',
        'status in_review: automatic_runs_exhausted',
      )
      .shows({
        presentation: 'waiting_for_user: automatic_runs_exhausted',
        next: { actor: 'user', action: 'message' },
      });
  });

  it('share one count, whichever rule scheduled them', () => {
    const replaced = [processStopped(), fail(), inventory(), wait(30)];
    given(
      capped,
      running,
      replaced,
      start('r2'),
      terminal(),
      start('r3'),
      finish(yielded),
      start('r4'),
      finish(yielded),
    )
      .when(start('r5'))
      .refuses('automatic_runs_exhausted');
  });

  it('count afresh once a person acts', () => {
    given(usedUp, message(), start('r2'), finish(yielded)).when(start('r3')).expect('run.started r3: gates_open');
  });

  it('count afresh after an edit that carries no key, too', () => {
    given(usedUp, assign('coder'), setStatus('in_progress')).when(start('r2')).expect('run.started r2: gates_open');
  });

  it('count afresh after an admitted Retry, but not after a refused one', () => {
    const oneLeft = [capped, running, finish(yielded), times(2, yieldsAgain), start('r2')];
    given(oneLeft).when(retry('r2')).given(finish(yielded)).shows({ status: 'in_review' });
    given(oneLeft, fail(), retry('r2'), start('r3'), finish(yielded)).shows({ status: 'in_progress' });
  });

  it('do not start again because the limit was raised', () => {
    given(usedUp, policy({})).when(start('r2')).refuses('automatic_runs_exhausted');
  });

  it('send a task whose dependency finished to review when none is allowed', () => {
    given(policy({ task: { maxAutomaticRuns: 0 } }), running, dependsOn('open'), finish(), dependency('done'))
      .when(timer)
      .expect(
        'task.dependencies_finished: dependencies_done',
        'status todo: dependencies_done',
        'status in_review: automatic_runs_exhausted',
      );
  });

  it('leave the status alone while a run still owns the task', () => {
    given(policy({ task: { maxAutomaticRuns: 0 } }), running, dependsOn('open'), dependency('done'))
      .when(timer)
      .expect('task.dependencies_finished: dependencies_done');
  });
});
