import type { Reason } from '@runledger/protocol';
import type { Debt } from '../state/owed.js';
import type { TaskState } from '../state/task.js';
import { markOf, type Mark } from '../verdict.js';

/** Owes the task a run, at once and at a person's wish unless `terms` says otherwise. One debt is kept for each cause. */
export function owe(task: TaskState, cause: Reason, mark: Mark, terms: Partial<Debt> = {}): TaskState {
  const debt = { ...markOf(mark), cause, automatic: false, dueAt: mark.at, attemptsUsed: 0, ...terms };
  return { ...task, debts: [...task.debts.filter((other) => other.cause !== cause), debt] };
}
