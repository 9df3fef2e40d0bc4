import { describe, expect, it } from '@jest/globals';
import type { ResultClaim } from '../index.js';
import { arbitrate } from './finalization.js';
import {
  ask,
  assign,
  awaitsReply,
  blocked,
  cancels,
  completes,
  dependency,
  dependsOn,
  epoch,
  fail,
  failsAndBlocks,
  finalizeOk,
  finalizes,
  finish,
  given,
  message,
  result,
  running,
  setStatus,
  start,
  task,
  terminal,
  timer,
  working,
  yielded,
  type Step,
} from '../testing/index.js';

const succeeds = 'run.ended succeeded: terminal_reported';
const again = (reason: string) => [`run.finalized: ${reason}`, `task.run_scheduled in 0s: ${reason}`];

describe('finalization', () => {
  it.each<[string, Step, string, string]>([
    ['was set to done', setStatus('done'), 'done', 'terminal_status_preserved'],
    ['was cancelled', setStatus('cancelled'), 'cancelled', 'terminal_status_preserved'],
    ['was reassigned', assign('writer'), 'in_progress', 'native_finalization_superseded'],
    ['was given a status by a person', setStatus('in_review'), 'in_review', 'status_changed_by_user'],
    ['was given the same status by a person', setStatus('in_progress'), 'in_progress', 'status_changed_by_user'],
    ['was closed and reopened', [setStatus('done'), message()], 'todo', 'status_changed_by_user'],
  ])('keeps the status of a task that %s during the run', (_, step, status, reason) => {
    const scene = given(running, step).when(finish()).expect(succeeds, `run.finalized: ${reason}`);
    expect([scene.view.status, scene.decided('run.finalized')]).toEqual([status, { status: null }]);
  });

  it('is superseded by a newer run', () => {
    const { rules, task: state, context } = given(running, finish(), message(), start('r2'));
    const verdicts = state.runs.slice(0, 1).map((run) => arbitrate(rules, state, context, run));
    expect(verdicts.map(({ value, reason }) => [value, reason])).toEqual([[null, 'native_finalization_superseded']]);
  });

  it('is not held back by a status that a person set before the run', () => {
    given(task(), setStatus('todo'), working())
      .when(finish())
      .expect(succeeds, ...completes);
  });

  it('keeps the status when a cancelled run has no complete result', () => {
    given(running, result(blocked))
      .when(terminal('cancelled'))
      .expect(...cancels('terminal_reported'));
  });

  it('applies the complete result of a cancelled run', () => {
    given(running, result())
      .when(terminal('cancelled'))
      .expect('run.ended cancelled: terminal_reported', ...completes);
  });

  it('asks for review while a question or approval is open', () => {
    given(running, ask(), dependsOn('open'))
      .when(finish())
      .expect(succeeds, ...finalizes('in_review', 'governed_gate_pending'));
  });

  it('blocks while a dependency is open, and only that long', () => {
    given(running, message(), dependsOn('open'))
      .when(finish())
      .expect(succeeds, ...finalizes('blocked', 'durable_dependency_blocker_bound'))
      .given(dependency('done'))
      .when(timer)
      .expect('task.dependencies_finished: dependencies_done', 'status todo: dependencies_done');
  });

  it('owes a run for a message that arrived during this one', () => {
    const scene = given(running, message()).when(finish()).expect(succeeds, 'run.finalized: input_pending');
    expect(scene.decided('run.finalized')).toEqual({ status: 'in_progress' });
    scene.when(start('r2')).expect('run.started r2: gates_open');
  });

  it('completes the task when every criterion is satisfied', () => {
    const scene = given(task({ criteria: ['a', 'b'] }), working())
      .when(finish({ satisfiedCriteria: ['b', 'a'] }))
      .expect(succeeds, ...completes)
      .shows({ finalization: { phase: 'committed', failures: 0, reason: 'completion_claim_policy_accepted' } });
    expect(scene.decided('task.status_changed')).toEqual({ from: 'in_progress', to: 'done', cause: 'agent' });
  });

  it('accepts only the first result', () => {
    given(running, result(), result(blocked))
      .when(terminal())
      .expect(succeeds, ...completes);
  });

  it.each<[string, Partial<ResultClaim>]>([
    ['requests attention of a person', { attentionRequests: 1, humanAttentionRequests: 1 }],
    ['needs review', { disposition: 'needs_review' }],
  ])('asks for review when the result %s', (_, claimed) => {
    given(running)
      .when(finish(claimed))
      .expect(succeeds, ...finalizes('in_review', 'actionable_attention_pending'));
  });

  it('blocks when the agent is blocked', () => {
    given(running)
      .when(finish(blocked))
      .expect(succeeds, ...finalizes('blocked', 'task_wide_blocker_bound'));
  });

  it('schedules nothing when the agent yields for a reply', () => {
    const scene = given(running).when(finish(awaitsReply)).expect(succeeds, 'run.finalized: board_response_waiting');
    expect(scene.decided('run.finalized')).toEqual({ status: 'in_progress' });
  });

  it('schedules one continuation when the agent yields otherwise', () => {
    const scene = given(running)
      .when(finish(yielded))
      .expect(succeeds, ...again('live_continuation_registered'));
    expect(scene.decided('task.run_scheduled')).toEqual({ dueAt: epoch, predecessorRunId: 'r1', attemptsUsed: 0 });
  });

  it.each<[string, Step]>([
    ['there is no result', []],
    ['the objective is not satisfied', result({ satisfiedCriteria: ['a', 'b'], objectiveSatisfied: false })],
    ['a criterion is not satisfied', result({ satisfiedCriteria: ['a'] })],
    ['a check failed', result({ satisfiedCriteria: ['a', 'b'], failedChecks: 1 })],
    ['attention is requested of an agent', result({ satisfiedCriteria: ['a', 'b'], attentionRequests: 1 })],
    ['blocking work remains', result({ satisfiedCriteria: ['a', 'b'], blockingWork: 1 })],
    ['an incomplete result names a continuation', result({ continuation: 'response_wake' })],
  ])('gives one corrective run, then asks for review, when %s', (_, step) => {
    given(task({ criteria: ['a', 'b'] }), working(), step)
      .when(terminal())
      .expect(succeeds, ...again('completion_evidence_incomplete'))
      .given(working('r2'), step)
      .when(terminal())
      .expect(succeeds, ...finalizes('in_review', 'no_live_path'));
  });

  it.each<[string, Step]>([
    ['a person has acted', message()],
    ['a run in between has yielded', [start('r2'), finish(yielded)]],
  ])('gives another corrective run once %s', (_, step) => {
    given(running, terminal(), step, start('r3'))
      .when(terminal())
      .expect(succeeds, ...again('completion_evidence_incomplete'));
  });
});

describe('a controller finalizer', () => {
  const controlled = [task(), working('r1', { finalizer: 'controller' })];

  it('is waited for, and arbitrates on what is true by then', () => {
    given(controlled)
      .when(finish())
      .expect(succeeds)
      .shows({ status: 'in_progress', finalization: { phase: 'pending', failures: 0 } })
      .given(message())
      .when(finalizeOk)
      .expect('run.finalized: input_pending');
  });

  it('is waited for after success with no result, and after failure with one', () => {
    given(controlled).when(terminal()).expect(succeeds);
    given(controlled, result()).when(terminal('failed')).expect('run.ended failed: terminal_reported');
  });

  it('is not waited for when there is nothing to save', () => {
    given(controlled)
      .when(fail())
      .expect(...failsAndBlocks('failure_not_retryable'));
  });

  it('cannot finalize a live run, or the same run twice', () => {
    given(controlled).when(finalizeOk).refuses('finalization_not_open');
    given(controlled, finish(), finalizeOk).when(finalizeOk).refuses('finalization_not_open');
  });
});

describe('a status that finalization sets', () => {
  it.each<Partial<ResultClaim>>([{}, blocked, { disposition: 'needs_review' }])(
    'is put down to the agent when its result chose it (case %#)',
    (claimed) => {
      expect(given(running, finish(claimed)).decided('task.status_changed')).toMatchObject({ cause: 'agent' });
    },
  );
});
