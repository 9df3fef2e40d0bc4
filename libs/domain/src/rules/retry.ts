import type { RetryStrategy } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { isExhausted, isFinalizing, ownsTask } from '../state/run.js';
import { findRun, isClosed, isReassigned, newestRun, type TaskState } from '../state/task.js';
import { firstMatch, otherwise, refuse, when, type Verdict } from '../verdict.js';
import { isWorkspaceBusy, pausedBy, unfinishedDependencies } from './relations.js';
import { expectedSource } from './resume-source.js';
import { isBlockedByPerson } from './status.js';
import { stopBasis, stopEvidence } from './stop-proof.js';

/** Joining an earlier Retry is not admission. Null is a refusal. */
export type Admission = { strategy: RetryStrategy; joins: boolean } | null;

/** The view's offer and the route's answer both come from here, so they cannot disagree. */
export function retryAdmission(
  rules: Rules,
  task: TaskState,
  context: Context,
  observedRunId?: string,
): Verdict<Admission> {
  const run = newestRun(task);
  if (!run) {
    return firstMatch(
      [
        refuse(isClosed(task), 'task_closed', task.status),
        refuse(task.assignee === null, 'task_reassigned', task.assigned),
      ],
      otherwise('nothing_to_retry', null, task.created),
    );
  }
  const observed = observedRunId === undefined ? run : findRun(task, observedRunId);
  const applied = observed?.finalization.phase === 'committed' && observed.state === 'succeeded';
  const reapplying = observed && (isFinalizing(observed) || applied) ? observed.finalization.retried : null;
  const exhausted = isExhausted(run);
  const admitted = task.debts.find((debt) => debt.cause === 'retry_admitted');
  const source = expectedSource(rules, task);
  const strategy = source.value.usable ? 'continue' : 'fresh_session';

  return firstMatch<Admission>(
    [
      when(
        reapplying !== null,
        'saved_result_retry_admitted',
        { strategy: 'finalize_result', joins: true },
        reapplying,
      ),
      refuse(isClosed(task), 'task_closed', task.status),
      refuse(isReassigned(task, run), 'task_reassigned', task.assigned),
      refuse(observed !== run, 'stale_run', run.started),
      refuse(exhausted && !rules.policy.finalization.retrySavedResult, 'saved_result_retry_disabled', run.finalization),
      // Finalization works in the workspace, which another task may have taken since it gave up.
      refuse(exhausted && isWorkspaceBusy(context), 'workspace_busy', run.finalization),
      when(
        exhausted,
        'exhausted_finalization_retry',
        { strategy: 'finalize_result', joins: false },
        run.result,
        run.finalization,
      ),
      when(admitted !== undefined, 'retry_already_admitted', { strategy, joins: true }, admitted),
      refuse(ownsTask(run), 'run_active', run.started),
      refuse(run.state === 'succeeded', 'run_succeeded', run.ended),
      refuse(run.state === 'cancelled', 'run_stopped', run.ended),
      refuse(task.requests.length > 0, 'governed_gate_pending', ...task.requests),
      refuse(pausedBy(task, context) !== undefined, 'task_paused', task.paused),
      refuse(unfinishedDependencies(task, context).length > 0, 'dependencies_blocked', task.dependenciesSet),
      refuse(isBlockedByPerson(task), 'task_blocked', task.status),
      refuse(stopBasis(run, 'by_person') === null, 'process_stop_unproven', stopEvidence(run)),
      when(source.value.usable, 'resume_source_usable', { strategy, joins: false }, run.ended, ...source.evidence),
    ],
    otherwise('resume_source_unusable', { strategy, joins: false }, run.ended, ...source.evidence),
  );
}
