import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { ownsTask, unknownAction, type RunState } from '../state/run.js';
import { isClosed, lastWorkingRun, newestRun, type TaskState } from '../state/task.js';
import { earliest, type Time } from '../time.js';
import { firstMatch, otherwise, refuse, type Row, type Verdict } from '../verdict.js';
import { isWorkspaceBusy, pausedBy, unfinishedDependencies } from './relations.js';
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
  const last = attempt ? undefined : lastWorkingRun(task);
  const owed = attempt ? [attempt] : task.debts;
  const automatic = isOwedAutomatically(task);
  const unknown = last && last.state !== 'succeeded' ? unknownAction(last) : null;
  const unproven = last !== undefined && stopBasis(last, automatic ? 'automatic' : 'by_person') === null;

  return firstMatch<'open' | null>(
    [
      ...ownerGates(task, context, agent),
      refuse(last !== undefined && ownsTask(last), 'run_active', last?.started),
      refuse(unproven, 'process_stop_unproven', last && stopEvidence(last), last?.ended),
      ...blockGates(rules, task, context),
      refuse(owed.length === 0, 'nothing_owed', task.status),
      refuse((dueAt(task) ?? context.now) > context.now, 'not_due', ...owed),
      refuse(isOutOfAutomaticRuns(rules, task), 'automatic_runs_exhausted', ...owed),
      refuse(automatic && unknown !== null, 'action_outcome_unknown', unknown, ...owed),
      refuse(isWorkspaceBusy(context), 'workspace_busy', ...owed),
    ],
    otherwise('gates_open', 'open', ...owed),
  );
}

/** The last check, just before a process is spawned. */
export function dispatchGates(rules: Rules, task: TaskState, context: Context, run: RunState): Verdict<'open' | null> {
  return firstMatch<'open' | null>(
    [
      ...ownerGates(task, context, run.claim.agent),
      refuse(run.stop !== null, 'run_stopped', run.stop),
      ...blockGates(rules, task, context),
    ],
    otherwise('gates_open', 'open', run.attempt),
  );
}

const ownerGates = (task: TaskState, context: Context, agent: string | null): Row<null>[] => [
  refuse(isClosed(task), 'task_closed', task.status),
  refuse(task.assignee === null, 'task_unassigned', task.assigned),
  refuse(task.assignee !== agent, 'task_reassigned', task.assigned),
  refuse(pausedBy(task, context) !== undefined, 'task_paused', task.paused),
];

const blockGates = (rules: Rules, task: TaskState, context: Context): Row<null>[] => [
  refuse(unfinishedDependencies(task, context).length > 0, 'dependencies_blocked', task.dependenciesSet),
  refuse(isHeldByBlock(rules, task), 'task_blocked', task.status),
];

/** When the next attempt or run is due. A person's wish does not wait for an automatic run's delay. */
export const dueAt = (task: TaskState): Time | undefined =>
  newestRun(task)?.nextAttempt?.dueAt ?? earliest(task.debts.map((debt) => debt.dueAt));

export const isOwedAutomatically = (task: TaskState): boolean =>
  !newestRun(task)?.nextAttempt && task.debts.length > 0 && task.debts.every((debt) => debt.automatic);

/** Once exhaustion is on record it stands until a person acts, so raising the limit starts no work by itself. */
export const isOutOfAutomaticRuns = (rules: Rules, task: TaskState): boolean =>
  isOwedAutomatically(task) &&
  (task.automaticRuns >= rules.policy.task.maxAutomaticRuns || task.status.reason === 'automatic_runs_exhausted');
