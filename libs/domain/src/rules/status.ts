import type { Status } from '@runledger/protocol';
import type { Rules } from '../rules.js';
import { isInput, type TaskState } from '../state/task.js';
import { isAfter } from '../verdict.js';

export const statusOf = (rules: Rules, task: TaskState): Status =>
  task.status.cause === 'failure' ? rules.policy.task.failedRunStatus : task.status.value;

export const isBlockedByPerson = (task: TaskState): boolean =>
  task.status.cause === 'person' && task.status.value === 'blocked';

/** Only a status edit lifts a person's block. A message or an answer opens the gate of any other. */
export function isHeldByBlock(rules: Rules, task: TaskState): boolean {
  if (isBlockedByPerson(task)) return true;
  if (task.debts.some((debt) => isInput(debt) && isAfter(debt, task.status))) return false;
  // A failure holds what is owed however the policy shows it, so that changing the policy starts no work.
  return (task.status.cause === 'failure' && task.debts.length > 0) || statusOf(rules, task) === 'blocked';
}
