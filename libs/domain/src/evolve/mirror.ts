import type { MirrorTaskData } from '@runledger/protocol';
import { reasons } from '@runledger/protocol/reasons.js';
import type { EntryOf, MirrorEntry, RunEntry } from '../records/entry.js';
import type { TaskState } from '../state/task.js';
import { markOf, type Mark } from '../verdict.js';
import { hearRunner } from './conversation.js';
import { evolveMirroredRun } from './mirror-run.js';

type Change = MirrorTaskData['mirror.task_changed'];

const causes = { person: 'person', agent: 'agent', system: 'ledger' } as const;

/** No result satisfies it, so criteria that cannot be seen are never taken for met. */
const unknownCriteria = [''];

/** A mirror follows another system. It is never owed a run: a run that is queued there is one of its runs here. */
export function evolveMirror(before: TaskState, entry: MirrorEntry | RunEntry): TaskState {
  const task = 'runId' in entry ? evolveByRun(before, entry) : evolveOwn(before, entry);
  const { mirror } = task;
  const moves = mirror !== null && entry.type !== 'runner.event' && entry.at > mirror.asOf;
  return moves ? { ...task, mirror: { ...mirror, asOf: entry.at } } : task;
}

function evolveOwn(task: TaskState, entry: Exclude<MirrorEntry, { runId: string }>): TaskState {
  const mark = markOf(entry);
  switch (entry.type) {
    case 'mirror.created': {
      const { system, sourceStatus, parent } = entry.data;
      const mirror = { system, sourceStatus, asOf: entry.at, described: mark, rest: null };
      const marks = { created: mark, assigned: mark, dependenciesSet: mark };
      const status = { ...mark, value: entry.data.status, cause: 'ledger', reason: 'task_created' } as const;
      return change({ ...task, ...marks, status, parent, mirror }, entry.data, mark);
    }
    case 'mirror.task_changed':
      return change(task, entry.data, mark);
    case 'mirror.task_seen':
      return see(change(task, entry.data, mark), entry);
    case 'mirror.commented':
      return entry.data.byPerson ? { ...task, pending: [...task.pending, mark] } : task;
    case 'mirror.decided':
    case 'mirror.card_seen':
      return task;
  }
}

function see(task: TaskState, entry: EntryOf<'mirror.task_seen'>): TaskState {
  const { parent, rest } = entry.data;
  return { ...task, parent, mirror: task.mirror && { ...task.mirror, rest, described: markOf(entry) } };
}

/** A snapshot repeats what is known. Only what differs takes its mark, so that evidence stays on the first record. */
function change(before: TaskState, to: Partial<Change>, mark: Mark): TaskState {
  const { status, sourceStatus, assignee = before.assignee, blockedBy = before.blockedBy, by } = to;
  let task = before;
  if (assignee !== task.assignee) task = { ...task, assignee, assigned: mark };
  if (JSON.stringify(blockedBy) !== JSON.stringify(task.blockedBy))
    task = { ...task, blockedBy, dependenciesSet: mark };
  if (sourceStatus !== undefined) task = { ...task, mirror: task.mirror && { ...task.mirror, sourceStatus } };
  if (status === undefined || (status === task.status.value && by !== 'person')) return task;

  const known = to.reason !== undefined && Object.hasOwn(reasons, to.reason) ? to.reason : undefined;
  const reason = by === 'person' ? 'status_changed_by_user' : (known ?? 'status_mirrored');
  return {
    ...task,
    status: { ...mark, value: status, cause: causes[by ?? 'system'], reason },
    statusSetByPerson: by === 'person' ? mark : task.statusSetByPerson,
  };
}

function evolveByRun(before: TaskState, entry: Extract<MirrorEntry, { runId: string }> | RunEntry): TaskState {
  const index = before.runs.findLastIndex((run) => run.id === entry.runId);
  const run = evolveMirroredRun(before, before.runs[index], entry);
  const task = { ...before, runs: index < 0 ? [...before.runs, run] : before.runs.with(index, run) };
  if (entry.type === 'mirror.run_created')
    return { ...task, pending: [], criteria: entry.data.criteria ?? unknownCriteria };
  // A run's requests end with it. A question that outlives it is in the task's snapshot.
  if (run.ended) return { ...task, requests: task.requests.filter(({ runId }) => runId !== run.id) };
  return entry.type === 'runner.event' ? hearRunner(task, run, entry) : task;
}
