import type { Context, Dependency } from '../context.js';
import { isClosed, type TaskState } from '../state/task.js';

export function dependencyState(task: TaskState): Dependency['state'] {
  if (!isClosed(task)) return 'open';
  return task.status.value === 'done' ? 'done' : 'cancelled';
}

/** The dependencies that are not done. One that the context does not show is not known to be done. */
export const unfinishedDependencies = (task: TaskState, context: Context): Pick<Dependency, 'id' | 'state'>[] =>
  task.blockedBy
    .map((id) => context.dependencies.find((dependency) => dependency.id === id) ?? { id, state: 'open' as const })
    .filter((dependency) => dependency.state !== 'done');

/** The nearest paused task, starting with this one. */
export const pausedBy = (task: TaskState, context: Context): string | undefined =>
  task.paused ? task.id : context.ancestors.find((ancestor) => ancestor.paused)?.id;

export const isWorkspaceBusy = (context: Context): boolean => context.workspace?.holder != null;
