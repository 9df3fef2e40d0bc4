import type { Problem, Reason } from '@runledger/protocol';
import type { Context } from '../context.js';
import { dueAt } from '../rules/gates.js';
import { pausedBy, unfinishedDependencies } from '../rules/relations.js';
import { lastWorkingRun, newestRun, type TaskState } from '../state/task.js';

/** Names the run, task or time that a refusal is about. */
export function obstacle(
  task: TaskState,
  context: Context,
  reason: Reason,
): Pick<Problem, 'runId' | 'taskId' | 'dueAt'> {
  if (reason === 'run_active' || reason === 'stale_run') return { runId: newestRun(task)?.id };
  if (reason === 'process_stop_unproven') return { runId: lastWorkingRun(task)?.id };
  if (reason === 'task_paused' || reason === 'paused_above') return { taskId: pausedBy(task, context) };
  if (reason === 'dependencies_blocked') return { taskId: unfinishedDependencies(task, context)[0]?.id };
  if (reason === 'not_due') return { dueAt: newestRun(task)?.finalization.dueAt ?? dueAt(task) };
  const holder = reason === 'workspace_busy' ? context.workspace?.holder : null;
  return holder ? { taskId: holder.taskId, runId: holder.runId } : {};
}
