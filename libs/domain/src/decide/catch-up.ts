import { isOutOfAutomaticRuns } from '../rules/gates.js';
import { causeOf, isStuck, presentation } from '../rules/presentation.js';
import { pausedBy, unfinishedDependencies } from '../rules/relations.js';
import { lateAction } from '../rules/replacement.js';
import { continuation } from '../rules/run-outcome.js';
import { statusOf } from '../rules/status.js';
import { isLive, ownsTask } from '../state/run.js';
import { isClosed, isReassigned, lastWorkingRun, newestRun } from '../state/task.js';
import { because, firstMatch, otherwise, when } from '../verdict.js';
import type { Draft } from './draft.js';
import { endRun } from './ending.js';

/**
 * Decides whatever the task's state and context call for, whichever command or timer happens to look first.
 * Running it again decides nothing more.
 */
export function catchUp(draft: Draft): void {
  checkCycle(draft);
  followDependencies(draft);
  stopForPause(draft);
  reviewScheduledAttempt(draft);
  reviewReplacement(draft);
  limitAutomaticRuns(draft);
}

/** Two edits can each look acyclic while the other commits, so every edit is checked again once it is in the log. */
function checkCycle(draft: Draft): void {
  const { cycle: known } = draft.task;
  const { cycle, revision } = draft.context;
  if (!known || known.revision > revision || (known.checked && cycle)) return;
  const verdict = because(cycle ? 'dependency_cycle' : 'dependencies_acyclic', draft.task.dependenciesSet);
  draft.decide({ type: 'task.cycle_checked', data: { cycle } }, verdict);
}

function followDependencies(draft: Draft): void {
  const { task, context } = draft;
  const waiting = unfinishedDependencies(task, context).length > 0;
  if (isClosed(task) || waiting === (task.dependenciesAwaited !== null)) return;
  if (waiting) {
    const verdict = because('dependencies_blocked', task.dependenciesSet);
    draft.decide({ type: 'task.dependencies_awaited', data: {} }, verdict);
    return;
  }
  const verdict = because('dependencies_done', task.dependenciesSet, task.dependenciesAwaited);
  draft.decide({ type: 'task.dependencies_finished', data: {} }, verdict);
  if (task.status.cause === 'dependency') draft.setStatus('todo', 'ledger', verdict);
}

function stopForPause(draft: Draft): void {
  const run = newestRun(draft.task);
  const pauser = pausedBy(draft.task, draft.context);
  if (!run || !isLive(run) || run.stop || pauser === undefined) return;
  const verdict = because('task_paused', draft.task.paused);
  draft.decide({ type: 'run.stop_ordered', runId: run.id, data: { pausedBy: pauser } }, verdict);
}

/** Between attempts there is no process to wait for, so a run that is no longer wanted, or safe, ends at once. */
function reviewScheduledAttempt(draft: Draft): void {
  const { task } = draft;
  const run = newestRun(task);
  if (!run?.nextAttempt) return;
  const safety = continuation(task, run);
  // The dependency may need this very workspace. Its finishing owes the task another run.
  const inTheWay = task.workspace !== null && unfinishedDependencies(task, draft.context).length > 0;
  const verdict = firstMatch<'cancelled' | 'failed' | null>(
    [
      when(run.stop !== null, 'stop_requested', 'cancelled', run.stop),
      when(isClosed(task), 'task_closed', 'cancelled', task.status),
      when(isReassigned(task, run), 'task_reassigned', 'cancelled', task.assigned),
      when(!safety.value, safety.reason, 'failed', ...safety.evidence),
      when(inTheWay, 'dependencies_blocked', 'cancelled', task.dependenciesSet),
    ],
    otherwise(safety.reason, null),
  );
  if (verdict.value === null) return;
  const failure = verdict.value === 'failed' ? { code: verdict.reason, originalCode: run.nextAttempt.code } : null;
  endRun(draft, run.id, { state: verdict.value, failure }, verdict);
}

/** An action that shows up after its turn was verified as text takes the successor back. */
function reviewReplacement(draft: Draft): void {
  const { task, rules } = draft;
  const run = lastWorkingRun(task);
  const action = run && lateAction(run);
  const onlySuccessor =
    task.debts.some((debt) => debt.cause === 'replacement_verified') && task.debts.every((debt) => debt.automatic);
  if (!action || !onlySuccessor || statusOf(rules, task) === 'blocked') return;
  draft.setStatus(rules.policy.task.failedRunStatus, 'failure', because('late_evidence', action, run.replaced));
}

function limitAutomaticRuns(draft: Draft): void {
  const { task, rules } = draft;
  const run = newestRun(task);
  const status = statusOf(rules, task);
  const isIdle = !(run && ownsTask(run)) && (status === 'todo' || status === 'in_progress');
  if (!isIdle || !isOutOfAutomaticRuns(rules, task)) return;
  draft.setStatus('in_review', 'ledger', because('automatic_runs_exhausted', ...task.debts));
}

/** Puts on record that the task is stuck, or no longer is, so that deliveries can follow the log alone. */
export function announceStuck(draft: Draft): void {
  const { rules, task, context } = draft;
  const shown = presentation(rules, task, context);
  const cause = isStuck(shown) ? causeOf(shown) : null;
  if (cause === task.stuckCause) return;
  if (cause === null) {
    draft.decide({ type: 'task.unstuck', data: {} }, because('no_longer_stuck', ...shown.evidence));
    return;
  }
  draft.decide({ type: 'task.stuck', data: { state: shown.value.state, cause, status: statusOf(rules, task) } }, shown);
}
