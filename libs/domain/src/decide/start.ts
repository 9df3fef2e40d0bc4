import type { Claim, CommandOf } from '../records/command.js';
import { dispatchGates, isOwedAutomatically, startGates } from '../rules/gates.js';
import { describeSource, resumeSource } from '../rules/resume-source.js';
import { stopBasis } from '../rules/stop-proof.js';
import type { RunState } from '../state/run.js';
import { findRun, isClosed, lastWorkingRun, newestRun, type TaskState } from '../state/task.js';
import { because } from '../verdict.js';
import type { Draft, Refusal } from './draft.js';
import { endRun } from './ending.js';

/** The run whose current attempt this very claim started. While another attempt is scheduled, a claim asks for that. */
export function alreadyStarted(task: TaskState, claim: Claim): RunState | undefined {
  const isSame = (other: Claim): boolean =>
    Object.entries(claim).every(([key, value]) => Reflect.get(other, key) === value);
  return task.runs.findLast((run) => !run.nextAttempt && isSame(run.attempt.claim));
}

export function start(draft: Draft, claim: Claim): Refusal {
  const { rules, task, context } = draft;
  const newest = newestRun(task);
  const recovering = newest?.nextAttempt ? newest : undefined;
  const taken = findRun(task, claim.id);
  if (taken && taken !== recovering) return because('run_id_conflict', taken.started);

  const verdict = startGates(rules, task, context, claim.agent);
  if (verdict.value === null) return verdict;

  const resume = describeSource(resumeSource(rules, task, claim.agent, claim.toolContract));
  const offer = { claim, resume, directReply: task.pending.length > 0 };
  if (recovering) {
    const data = { ...offer, attempt: recovering.attempt.attempt + 1, generation: recovering.generation + 1 };
    draft.decide({ type: 'run.attempt_started', runId: recovering.id, data }, verdict);
  } else {
    const unclaimed = claimRefusal(draft);
    if (unclaimed) return unclaimed;
    const automatic = isOwedAutomatically(task);
    const last = lastWorkingRun(task) ?? newest;
    const data = {
      ...offer,
      automatic,
      // A run that a person asked for has a budget of its own.
      attempt: 1 + (automatic ? Math.max(...task.debts.map((debt) => debt.attemptsUsed)) : 0),
      generation: 1,
      stopBasis: last ? stopBasis(last, automatic ? 'automatic' : 'by_person') : null,
      workspaceClaim: context.workspace?.claim ?? null,
    };
    draft.decide({ type: 'run.started', runId: claim.id, data }, verdict);
  }
  draft.setStatus('in_progress', 'ledger', because('run_started', newestRun(draft.task)?.attempt));
  return undefined;
}

/** A workspace is claimed in its own stream first. Each claim can be used once, unless a contender voided it. */
export function claimRefusal({ task, context }: Draft): Refusal {
  const usable = task.workspace === null || (context.workspace?.claim ?? 0) > task.workspaceClaim;
  return usable ? undefined : because('workspace_claim_lost');
}

/** A refusal here cancels the run, spends no budget, and gives back what was owed. */
export function dispatch(draft: Draft, run: RunState, command: CommandOf<'native.process_start_requested'>): Refusal {
  const verdict = dispatchGates(draft.rules, draft.task, draft.context, run);
  if (verdict.value !== null) {
    draft.record(command);
    draft.decide({ type: 'run.dispatch_allowed', runId: run.id, data: {} }, verdict);
    return undefined;
  }
  const untouched = run.process.requested === null && run.process.worked === null;
  const stoppedByPerson = run.stop?.pausedBy === null;
  const restored = untouched && !stoppedByPerson && !isClosed(draft.task);
  draft.decide({ type: 'run.dispatch_refused', runId: run.id, data: { restored } }, verdict);
  endRun(draft, run.id, { state: 'cancelled', failure: null }, verdict);
  return verdict;
}
