import type { DecisionEntry } from '../index.js';

/** A decision as the tests spell it: its type, what it chose, and why. */
export function line(entry: DecisionEntry): string {
  const name = entry.type === 'task.status_changed' ? 'status' : entry.type;
  return `${[name, ...choices(entry)].join(' ')}: ${entry.data.reason}`;
}

function choices(entry: DecisionEntry): (string | number)[] {
  const delay = (dueAt: string) => `in ${(Date.parse(dueAt) - Date.parse(entry.at)) / 1000}s`;
  switch (entry.type) {
    case 'task.status_changed':
      return [entry.data.to];
    case 'task.stuck':
      return [entry.data.cause];
    case 'run.started':
      return [entry.runId];
    case 'run.attempt_started':
      return [entry.data.attempt];
    case 'run.ended':
      return [entry.data.state];
    case 'run.attempt_scheduled':
    case 'task.run_scheduled':
      return [delay(entry.data.dueAt)];
    case 'finalization.failed':
      return entry.data.dueAt === null ? ['for good'] : ['again', delay(entry.data.dueAt)];
    case 'native.recovery.transition':
      return [entry.data.runnerDisposition];
    case 'retry.admitted':
    case 'retry.joined':
      return [entry.data.strategy];
    default:
      return [];
  }
}

export const starts = (runId: string) => [`run.started ${runId}: gates_open`, 'status in_progress: run_started'];

export const finalizes = (status: string, reason: string) => [
  `run.finalized: ${reason}`,
  `status ${status}: ${reason}`,
];

export const completes = finalizes('done', 'completion_claim_policy_accepted');

export const failsAndBlocks = (reason: string) => [
  `run.ended failed: ${reason}`,
  ...finalizes('blocked', 'run_failed'),
];

export const cancels = (reason = 'stop_requested') => [
  `run.ended cancelled: ${reason}`,
  'run.finalized: cancellation_run_only',
];
