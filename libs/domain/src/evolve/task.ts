import type { EntryOf, RunEntry, TaskEntry } from '../records/entry.js';
import { isLate, type RunState } from '../state/run.js';
import { findRun, isClosed, type TaskState } from '../state/task.js';
import { markOf } from '../verdict.js';
import { hearRunner, receiveAnswer, receiveMessage } from './conversation.js';
import { owe } from './debts.js';

export function evolveTask(task: TaskState, entry: TaskEntry): TaskState {
  const mark = markOf(entry);
  switch (entry.type) {
    case 'task.created': {
      const { assignee, workspace, parent, blockedBy, criteria } = entry.data;
      const marks = { created: mark, assigned: mark, dependenciesSet: mark, status: { ...task.status, ...mark } };
      const created = { ...task, ...marks, assignee, workspace, parent, blockedBy, criteria };
      return assignee === null ? created : owe(created, 'task_assigned', mark);
    }
    case 'task.edited':
      return edit(task, entry);
    case 'task.message_sent':
      return receiveMessage(task, entry);
    case 'task.request_answered':
      return receiveAnswer(task, entry);
    case 'task.stop_requested':
      return { ...task, debts: [] };
    case 'task.paused':
      return { ...task, paused: task.paused ?? mark };
    case 'task.resumed':
      return { ...task, paused: null };
    case 'task.held':
      return { ...task, held: mark };
    case 'task.released':
      return { ...task, held: null };
    case 'workspace.claim_voided':
      return { ...task, workspaceClaim: entry.data.claim };
    case 'task.status_changed':
      return changeStatus(task, entry);
    case 'task.dependencies_awaited':
      return { ...task, dependenciesAwaited: mark };
    case 'task.dependencies_finished':
      return owe({ ...task, dependenciesAwaited: null }, 'dependencies_done', mark, { automatic: true });
    case 'task.cycle_checked':
      return { ...task, cycle: entry.data.cycle ? { ...mark, checked: true } : null };
    case 'task.stuck':
      return { ...task, stuckCause: entry.data.cause };
    case 'task.unstuck':
      return { ...task, stuckCause: null };
    case 'task.run_scheduled': {
      const { reason, dueAt, attemptsUsed } = entry.data;
      return owe(task, reason, mark, { automatic: true, dueAt, attemptsUsed });
    }
    case 'task.retry_requested':
    case 'retry.joined':
    case 'retry.refused':
      return task;
  }
}

function edit(before: TaskState, entry: EntryOf<'task.edited'>): TaskState {
  const { assignee, blockedBy } = entry.data;
  const mark = markOf(entry);
  let task = before;
  if (blockedBy !== undefined) {
    const cycle = blockedBy.length > 0 ? { ...mark, checked: false } : null;
    task = { ...task, blockedBy, dependenciesSet: mark, cycle };
  }
  if (assignee === undefined || assignee === task.assignee) return task;
  task = { ...task, assignee, assigned: mark };
  return assignee === null ? task : owe(task, 'task_assigned', mark);
}

function changeStatus(before: TaskState, entry: EntryOf<'task.status_changed'>): TaskState {
  const { to, cause, reason, code } = entry.data;
  const mark = markOf(entry);
  const status = { ...mark, value: to, cause, reason: code ?? reason };
  const task = { ...before, status, statusSetByPerson: cause === 'person' ? mark : before.statusSetByPerson };

  if (isClosed(task)) return { ...task, debts: [], requests: [], dependenciesAwaited: null };
  // The messages that a failed run never took stay pending, and owe no run themselves.
  if (cause === 'failure') return { ...task, debts: [] };
  if (cause !== 'person') return task;
  if (to === 'in_review') return { ...task, debts: task.debts.filter((debt) => !debt.automatic) };
  if (to !== 'todo') return task;
  const requests = task.requests.filter(({ runId }) => findRun(task, runId)?.ended === null);
  return owe({ ...task, requests }, 'status_todo', mark);
}

/** What a run's record means for the task around it. `run` has already taken the record in. */
export function evolveTaskByRun(task: TaskState, run: RunState, entry: RunEntry): TaskState {
  if (entry.type === 'runner.event') {
    const heard = isLate(run, entry.attempt) ? task : hearRunner(task, run, entry);
    return entry.data.signal === 'error' ? noteFailure(heard, run, entry.data.code, entry) : heard;
  }
  if (entry.type === 'run.failed') return noteFailure(task, run, entry.data.code, entry);
  if (entry.type === 'run.started') {
    const automaticRuns = task.automaticRuns + Number(entry.data.automatic);
    return { ...task, debts: [], automaticRuns, workspaceClaim: entry.data.workspaceClaim ?? task.workspaceClaim };
  }
  if (entry.type === 'run.attempt_started') return { ...task, debts: [] };
  if (entry.type === 'run.dispatch_refused' && entry.data.restored) return restore(task, run, entry);
  if (entry.type === 'run.stop_ordered' && entry.data.pausedBy !== null) return owe(task, 'pause_lifted', entry);
  if (entry.type === 'run.finalized') return closeRun(task, run, entry);
  if (entry.type === 'retry.admitted') {
    const workspaceClaim = entry.data.workspaceClaim ?? task.workspaceClaim;
    const admitted = { ...task, workspaceClaim, automaticRuns: 0, incomplete: null };
    return entry.data.strategy === 'finalize_result' ? admitted : owe(admitted, 'retry_admitted', entry);
  }
  return task;
}

function noteFailure(task: TaskState, run: RunState, code: string, entry: RunEntry): TaskState {
  const sought = run.attempt.resume.checkpoint ?? run.checkpoint;
  if (code !== 'provider_session_missing' || sought === null) return task;
  const missing = { ...markOf(entry), providerSessionId: sought.providerSessionId };
  return { ...task, missingSessions: [...task.missingSessions, missing] };
}

function restore(task: TaskState, run: RunState, entry: RunEntry): TaskState {
  const isFirstAttempt = run.bindings.length === 1;
  const automaticRuns = Math.max(0, task.automaticRuns - Number(run.automatic && isFirstAttempt));
  const restored = run.settled
    .filter(({ cause }) => !task.debts.some((debt) => debt.cause === cause))
    .reduce((next, debt) => owe(next, debt.cause, debt, debt), { ...task, automaticRuns });
  if (isFirstAttempt) return restored;
  return owe(restored, 'dispatch_refused', entry, { automatic: true, attemptsUsed: run.attempt.attempt - 1 });
}

function closeRun(task: TaskState, run: RunState, entry: EntryOf<'run.finalized'>): TaskState {
  const { reason } = entry.data;
  // Nobody waits for the answer to a question of a run that was stopped or superseded.
  const abandoned = reason === 'cancellation_run_only' || reason === 'native_finalization_superseded';
  const requests = task.requests.filter((request) => !abandoned || request.runId !== run.id);
  if (run.undone) return { ...task, requests };
  return { ...task, requests, incomplete: reason === 'completion_evidence_incomplete' ? markOf(entry) : null };
}
