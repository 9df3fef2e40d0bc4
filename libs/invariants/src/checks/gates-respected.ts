import type { Context } from '@runledger/domain';
import type { Watcher } from '../check.js';
import { isStart } from '../reading/attempts.js';

interface Standing {
  assignee: string | null;
  blockedBy: string[];
  paused: boolean;
  held: boolean;
  closed: boolean;
  blockedByPerson: boolean;
}

/** No run starts, and no process is allowed, on a task that is closed, paused, blocked or another agent's. */
export function gatesRespected(): Watcher {
  const task: Standing = {
    assignee: null,
    blockedBy: [],
    paused: false,
    held: false,
    closed: false,
    blockedByPerson: false,
  };
  let agent: string | undefined;
  return (entry) => {
    if (entry.type === 'task.created' || entry.type === 'task.edited') {
      if (entry.data.assignee !== undefined) task.assignee = entry.data.assignee;
      task.blockedBy = entry.data.blockedBy ?? task.blockedBy;
    }
    if (entry.type === 'task.paused' || entry.type === 'task.resumed') task.paused = entry.type === 'task.paused';
    if (entry.type === 'task.held' || entry.type === 'task.released') task.held = entry.type === 'task.held';
    if (entry.type === 'task.status_changed') {
      const { to, cause } = entry.data;
      task.closed = to === 'done' || to === 'cancelled';
      // Nothing but a person's edit lifts a person's block.
      if (cause === 'person') task.blockedByPerson = to === 'blocked';
    }
    if (isStart(entry)) agent = entry.data.claim.agent;
    if (!isStart(entry) && entry.type !== 'run.dispatch_allowed') return undefined;
    const gate = closedGate(task, agent, entry.data.basis.context);
    return gate && `Run ${entry.runId} went ahead though ${gate}.`;
  };
}

function closedGate(
  task: Standing,
  agent: string | undefined,
  { ancestors, dependencies }: Context,
): string | undefined {
  if (task.closed) return 'the task was closed';
  if (task.held) return 'the task was held after a restore';
  if (task.assignee !== agent) return 'its agent was not the assignee';
  if (task.paused || ancestors.some(({ paused }) => paused)) return 'the task was paused';
  if (task.blockedByPerson) return 'a person had blocked the task';
  const done = new Set(dependencies.filter(({ state }) => state === 'done').map(({ id }) => id));
  const open = task.blockedBy.find((id) => !done.has(id));
  return open === undefined ? undefined : `dependency ${open} was not done`;
}
