import {
  dependencyState,
  needsCycleCheck,
  workspaceHolder,
  type Command,
  type Context,
  type TaskState,
  type WorkspaceReading,
} from '@runledger/domain';
import { revisionOf, type Snapshot } from './snapshot.js';

/** Where a context comes from: the log as it is now, or as it stood at some moment. */
export interface Surroundings {
  task(tenant: string, taskId: string): Promise<Pick<Snapshot, 'head' | 'task'>>;
  newestClaim(tenant: string, workspace: string): Promise<{ revision: number; taskId: string } | null>;
}

/** Reads what the rules may know of other streams: dependencies, ancestors and the workspace. */
export class ContextReader {
  constructor(private readonly around: Surroundings) {}

  async read(tenant: string, task: TaskState, base: Context, command?: Command): Promise<Context> {
    const { parent, workspace, blockedBy } = command?.type === 'task.created' ? command.data : task;
    const edited = command?.type === 'task.edited' ? command.data.blockedBy : undefined;
    if (parent === null && workspace === null && blockedBy.length === 0 && edited === undefined) return base;

    const [dependencies, ancestors, reading, cycle] = await Promise.all([
      Promise.all([...new Set([...blockedBy, ...(edited ?? [])])].map((id) => this.dependency(tenant, id))),
      this.ancestors(tenant, parent),
      workspace === null ? null : this.workspace(tenant, task.id, workspace),
      (edited !== undefined || needsCycleCheck(task)) && this.leadsTo(tenant, edited ?? blockedBy, task.id),
    ]);
    return { ...base, dependencies, ancestors, workspace: reading, cycle };
  }

  /** A parent is fixed at creation and must exist by then, so the chain always ends. */
  async ancestors(tenant: string, parent: string | null): Promise<Context['ancestors']> {
    const ancestors = [];
    for (let id = parent; id !== null;) {
      const snapshot = await this.around.task(tenant, id);
      ancestors.push({ id, revision: revisionOf(snapshot), paused: snapshot.task.paused !== null });
      // A mirror's parents are another system's word, and could form a loop. None of them is ever paused.
      id = snapshot.task.mirror ? null : snapshot.task.parent;
    }
    return ancestors;
  }

  private async dependency(tenant: string, id: string): Promise<Context['dependencies'][number]> {
    const snapshot = await this.around.task(tenant, id);
    return { id, revision: revisionOf(snapshot), state: dependencyState(snapshot.task) };
  }

  private async workspace(tenant: string, taskId: string, workspace: string): Promise<WorkspaceReading> {
    const claim = await this.around.newestClaim(tenant, workspace);
    if (!claim || claim.taskId === taskId) return { claim: claim?.revision ?? null, holder: null };
    const other = await this.around.task(tenant, claim.taskId);
    const holder = workspaceHolder(other.task);
    return { claim: null, holder: holder && { ...holder, taskId: claim.taskId, revision: revisionOf(other) } };
  }

  private async leadsTo(tenant: string, start: string[], target: string): Promise<boolean> {
    const seen = new Set(start);
    for (let layer = start; layer.length > 0 && !seen.has(target);) {
      const snapshots = await Promise.all(layer.map((id) => this.around.task(tenant, id)));
      layer = [...new Set(snapshots.flatMap(({ task }) => task.blockedBy))].filter((id) => !seen.has(id));
      for (const id of layer) seen.add(id);
    }
    return seen.has(target);
  }
}
