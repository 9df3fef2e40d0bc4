import { isMirrorEntry, type Entry } from '../records/entry.js';
import { receiptKey, type TaskState } from '../state/task.js';
import { evolveMirror } from './mirror.js';
import { evolveRun } from './run.js';
import { evolveTask, evolveTaskByRun } from './task.js';

/** Gathers facts. It holds no policy, reads no clock, and never changes the state that it is given. */
export function evolve(before: TaskState, entry: Entry): TaskState {
  if (isMirrorEntry(entry) || (before.mirror && 'runId' in entry)) return evolveMirror(before, entry);
  const task = entry.author.kind === 'person' || 'key' in entry.data ? notePerson(before, entry) : before;
  if (!('runId' in entry)) return evolveTask(task, entry);

  const index = task.runs.findLastIndex((run) => run.id === entry.runId);
  const run = evolveRun(task, task.runs[index], entry);
  return evolveTaskByRun({ ...task, runs: index < 0 ? [...task.runs, run] : task.runs.with(index, run) }, run, entry);
}

function notePerson(task: TaskState, entry: Entry): TaskState {
  const key = 'key' in entry.data ? entry.data.key : undefined;
  const receipts =
    key === undefined
      ? task.receipts
      : [...task.receipts, { key: receiptKey(entry.type, entry.author, key), revision: entry.revision }];
  // A press of Retry counts only once it is admitted.
  if (entry.type === 'task.retry_requested') return { ...task, receipts };
  return { ...task, receipts, automaticRuns: 0, incomplete: null };
}
