import type { RetryStrategy } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { isExhausted, isFinalizing, ownsTask, type RunState } from '../state/run.js';
import { findRun, isClosed, isReassigned, newestRun, type TaskState } from '../state/task.js';
import { firstMatch, otherwise, refuse, when, type Mark, type Verdict } from '../verdict.js';
import { isWorkspaceBusy, pausedBy, unfinishedDependencies } from './relations.js';
import { expectedSource } from './resume-source.js';
import { isBlockedByPerson } from './status.js';
import { stopBasis, stopEvidence } from './stop-proof.js';

/** Joining an earlier Retry is not admission. Null is a refusal. */
export type Admission = { strategy: RetryStrategy; joins: boolean } | null;

const admit = (strategy: RetryStrategy): Admission => ({ strategy, joins: false });
const join = (strategy: RetryStrategy): Admission => ({ strategy, joins: true });

/** The view's offer and the route's answer both come from here, so they cannot disagree. */
export function retryAdmission(
  rules: Rules,
  task: TaskState,
  context: Context,
  observedRunId?: string,
): Verdict<Admission> {
  const run = newestRun(task);
  const closed = refuse(isClosed(task), 'task_closed', task.status);
  if (!run) {
    const unassigned = refuse(task.assignee === null, 'task_reassigned', task.assigned);
    return firstMatch([closed, unassigned], otherwise('nothing_to_retry', null, task.created));
  }
  const observed = observedRunId === undefined ? run : findRun(task, observedRunId);
  const reapplied = observed ? savedResultRetry(observed) : null;
  const unapplied = isExhausted(run) && run.result !== null;
  const admitted = task.debts.find((debt) => debt.cause === 'retry_admitted');
  const source = expectedSource(rules, task);
  const { usable } = source.value;

  return firstMatch<Admission>(
    [
      when(reapplied !== null, 'saved_result_retry_admitted', join('finalize_result'), reapplied),
      closed,
      refuse(task.held !== null, 'held_after_restore', task.held),
      refuse(isReassigned(task, run), 'task_reassigned', task.assigned),
      refuse(observed !== run, 'stale_run', run.started),
      refuse(unapplied && !rules.policy.finalization.retrySavedResult, 'saved_result_retry_disabled', run.finalization),
      // Finalization works in the workspace, which another task may have taken since it gave up.
      refuse(unapplied && isWorkspaceBusy(context), 'workspace_busy', run.finalization),
      when(unapplied, 'exhausted_finalization_retry', admit('finalize_result'), run.result, run.finalization),
      when(admitted !== undefined, 'retry_already_admitted', join(usable ? 'continue' : 'fresh_session'), admitted),
      refuse(ownsTask(run), 'run_active', run.started),
      refuse(run.state === 'succeeded', 'run_succeeded', run.ended),
      refuse(run.state === 'cancelled', 'run_stopped', run.ended),
      refuse(task.requests.length > 0, 'governed_gate_pending', ...task.requests),
      refuse(pausedBy(task, context) !== undefined, 'task_paused', task.paused),
      refuse(unfinishedDependencies(task, context).length > 0, 'dependencies_blocked', task.dependenciesSet),
      refuse(isBlockedByPerson(task), 'task_blocked', task.status),
      refuse(stopBasis(run, 'by_person') === null, 'process_stop_unproven', stopEvidence(run)),
      when(usable, 'resume_source_usable', admit('continue'), run.ended, ...source.evidence),
    ],
    otherwise('resume_source_unusable', admit('fresh_session'), run.ended, ...source.evidence),
  );
}

/** A Retry of the saved result that is pending or has committed. A run that then shows as failed can be retried anew. */
function savedResultRetry(run: RunState): Mark | null {
  const applied = run.finalization.phase === 'committed' && run.state === 'succeeded';
  return isFinalizing(run) || applied ? run.finalization.retried : null;
}
