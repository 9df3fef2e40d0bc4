import type { Status } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { StatusCause } from '../records/decision.js';
import type { Rules } from '../rules.js';
import { hasFailed, type RunState } from '../state/run.js';
import { isClosed, isInput, isReassigned, newestRun, type TaskState } from '../state/task.js';
import { firstMatch, isAfter, otherwise, when, type Row, type Verdict } from '../verdict.js';
import { unfinishedDependencies } from './relations.js';

/** Null keeps the status. `again` schedules one more run. */
export type Arbitration = { status: Status; cause: StatusCause; again?: true } | null;

const set = (status: Status, cause: StatusCause = 'ledger'): Arbitration => ({ status, cause });
const again: Arbitration = { status: 'in_progress', cause: 'ledger', again: true };

/** What an ended run means for its task. */
export function arbitrate(rules: Rules, task: TaskState, context: Context, run: RunState): Verdict<Arbitration> {
  const { result, ended } = run;
  const complete = isComplete(task, run);
  const waits = unfinishedDependencies(task, context).length > 0;
  const input = task.debts.find(isInput);
  const needsPerson = result !== null && (result.humanAttentionRequests > 0 || result.disposition === 'needs_review');
  const yielded = result?.disposition === 'yielded';

  return firstMatch<Arbitration>(
    [
      ...supersessions(task, run),
      when(hasFailed(run), 'run_failed', set(rules.policy.task.failedRunStatus, 'failure'), ended),
      when(run.state === 'cancelled' && !complete, 'cancellation_run_only', null, run.stop, ended),
      when(task.requests.length > 0, 'governed_gate_pending', set('in_review'), ...task.requests),
      when(waits, 'durable_dependency_blocker_bound', set('blocked', 'dependency'), task.dependenciesSet),
      when(input !== undefined, 'input_pending', set('in_progress'), input),
      when(complete, 'completion_claim_policy_accepted', set('done', 'agent'), result, ended),
      when(needsPerson, 'actionable_attention_pending', set('in_review', 'agent'), result),
      when(result?.disposition === 'blocked', 'task_wide_blocker_bound', set('blocked', 'agent'), result),
      when(yielded && result.continuation === 'response_wake', 'board_response_waiting', set('in_progress'), result),
      // Every row below schedules a run or asks for review, and a Stop wants neither.
      when(run.stop !== null, 'cancellation_run_only', null, run.stop, ended),
      when(yielded, 'live_continuation_registered', again, result),
      when(task.incomplete === null, 'completion_evidence_incomplete', again, result, ended),
    ],
    otherwise('no_live_path', set('in_review'), task.incomplete, result, ended),
  );
}

/** The cases in which a run no longer speaks for its task. They are checked on every attempt, failed ones too. */
export const supersessions = (task: TaskState, run: RunState): Row<null>[] => [
  when(isClosed(task), 'terminal_status_preserved', null, task.status),
  when(isReassigned(task, run), 'native_finalization_superseded', null, task.assigned),
  when(newestRun(task) !== run, 'native_finalization_superseded', null, newestRun(task)?.started),
  when(isAfter(task.statusSetByPerson, run.attempt), 'status_changed_by_user', null, task.statusSetByPerson),
];

export function isComplete(task: TaskState, { result }: RunState): boolean {
  return (
    result?.disposition === 'done' &&
    result.objectiveSatisfied &&
    task.criteria.every((criterion) => result.satisfiedCriteria.includes(criterion)) &&
    result.failedChecks === 0 &&
    result.attentionRequests === 0 &&
    result.blockingWork === 0
  );
}

/** A controller finalizes only what there is to save. A run that failed or was stopped empty-handed closes at once. */
export const waitsForController = (run: RunState): boolean =>
  run.claim.finalizer === 'controller' && (run.result !== null || run.state === 'succeeded');
