import type { Reason } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { ownsTask, providerWork, unknownAction, type RunState } from '../state/run.js';
import { isClosed, lastWorkingRun, newestRun, predecessor, type TaskState } from '../state/task.js';
import { earliest, type Time } from '../time.js';
import { firstMatch, otherwise, refuse, type Row, type Verdict } from '../verdict.js';
import { isWorkspaceBusy, pausedBy, unfinishedDependencies } from './relations.js';
import { lateAction } from './replacement.js';
import { isHeldByBlock } from './status.js';
import { stopBasis, stopEvidence } from './stop-proof.js';

/** Whether the agent may start the run, or the attempt, that the task is owed. */
export function startGates(
  rules: Rules,
  task: TaskState,
  context: Context,
  agent: string | null,
): Verdict<'open' | null> {
  const attempt = newestRun(task)?.nextAttempt;
  const owed = attempt ? [attempt] : task.debts;
  const last = attempt ? undefined : lastWorkingRun(task);
  const automatic = isOwedAutomatically(task);

  return firstMatch<'open' | null>(
    [
      ...ownerGates(task, context, agent),
      ...(last ? processGates(last, automatic) : []),
      ...blockGates(rules, task, context),
      refuse(owed.length === 0, 'nothing_owed', task.status),
      refuse((dueAt(task) ?? context.now) > context.now, 'not_due', ...owed),
      refuse(isOutOfAutomaticRuns(rules, task), 'automatic_runs_exhausted', ...owed),
      ...(last && automatic ? repeatGates(last) : []),
      refuse(isWorkspaceBusy(context), 'workspace_busy', ...owed),
    ],
    otherwise('gates_open', 'open', ...owed),
  );
}

/** The last check, just before a process is spawned. What is known of the run before may have changed since the claim. */
export function dispatchGates(rules: Rules, task: TaskState, context: Context, run: RunState): Verdict<'open' | null> {
  const last = providerWork(run) === null ? predecessor(task) : undefined;
  const { automatic } = run;

  return firstMatch<'open' | null>(
    [
      ...ownerGates(task, context, run.claim.agent),
      refuse(run.stop !== null, 'run_stopped', run.stop),
      ...(last ? processGates(last, automatic) : []),
      ...blockGates(rules, task, context),
      ...(last && automatic ? repeatGates(last) : []),
    ],
    otherwise('gates_open', 'open', run.attempt),
  );
}

const ownerGates = (task: TaskState, context: Context, agent: string | null): Row<null>[] => [
  refuse(isClosed(task), 'task_closed', task.status),
  refuse(task.held !== null, 'held_after_restore', task.held),
  refuse(task.assignee === null, 'task_unassigned', task.assigned),
  refuse(task.assignee !== agent, 'task_reassigned', task.assigned),
  refuse(pausedBy(task, context) !== undefined, 'task_paused', task.paused),
];

function processGates(last: RunState, automatic: boolean): Row<null>[] {
  const basis = stopBasis(last, automatic ? 'automatic' : 'by_person');
  return [
    refuse(ownsTask(last), 'run_active', last.started),
    refuse(basis === null, 'process_stop_unproven', stopEvidence(last), last.ended),
  ];
}

const blockGates = (rules: Rules, task: TaskState, context: Context): Row<null>[] => [
  refuse(unfinishedDependencies(task, context).length > 0, 'dependencies_blocked', task.dependenciesSet),
  refuse(isHeldByBlock(rules, task), 'task_blocked', task.status),
];

/** Only a person may risk doing again what the last run may have done. */
function repeatGates(last: RunState): Row<null>[] {
  const unknown = last.state === 'succeeded' ? null : unknownAction(last);
  const late = lateAction(last);
  return [refuse(unknown !== null, 'action_outcome_unknown', unknown), refuse(late !== null, 'late_evidence', late)];
}

/** When the next attempt or run is due. A person's wish does not wait for an automatic run's delay. */
export const dueAt = (task: TaskState): Time | undefined =>
  newestRun(task)?.nextAttempt?.dueAt ?? earliest(task.debts.map((debt) => debt.dueAt));

/** Why the attempt or run that is due first is owed. */
export const dueCause = (task: TaskState): Reason | undefined =>
  newestRun(task)?.nextAttempt?.reason ?? task.debts.find((debt) => debt.dueAt === dueAt(task))?.cause;

export const isOwedAutomatically = (task: TaskState): boolean =>
  !newestRun(task)?.nextAttempt && task.debts.length > 0 && task.debts.every((debt) => debt.automatic);

/** Once exhaustion is on record it stands until a person acts, so raising the limit starts no work by itself. */
export const isOutOfAutomaticRuns = (rules: Rules, task: TaskState): boolean =>
  isOwedAutomatically(task) &&
  (task.automaticRuns >= rules.policy.task.maxAutomaticRuns || task.status.reason === 'automatic_runs_exhausted');
