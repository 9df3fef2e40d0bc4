import type { CommandOf } from '../records/command.js';
import { pausedBy } from '../rules/relations.js';
import { retryAdmission } from '../rules/retry.js';
import { finalEnding } from '../rules/run-outcome.js';
import { isLive, ownsTask } from '../state/run.js';
import { findRun, newestRun } from '../state/task.js';
import { because } from '../verdict.js';
import type { Draft, Refusal } from './draft.js';
import { endAttempt } from './ending.js';
import { claimRefusal } from './start.js';

export function edit(draft: Draft, command: CommandOf<'task.edited'>): Refusal {
  const { status, blockedBy } = command.data;
  if (blockedBy !== undefined && draft.context.cycle) return because('dependency_cycle');
  const mark = draft.record(command);
  if (status !== undefined) draft.setStatus(status, 'person', because('status_changed_by_user', mark));
  return undefined;
}

export function sendMessage(draft: Draft, command: CommandOf<'task.message_sent'>): Refusal {
  const mark = draft.record(command);
  if (draft.task.status.value === 'done') draft.setStatus('todo', 'ledger', because('message_received', mark));
  return undefined;
}

export function answer(draft: Draft, command: CommandOf<'task.request_answered'>): Refusal {
  const { requestId, hasAnswer, approved } = command.data;
  const request = draft.task.requests.find(({ id }) => id === requestId);
  if (!request) return because('request_not_open');
  if (request.kind === 'approval' ? approved === undefined : !hasAnswer) return because('answer_incomplete', request);
  draft.record(command);
  return undefined;
}

/** With no run to stop, it still takes back the run that was about to start. */
export function stop(draft: Draft, command: CommandOf<'task.stop_requested'>): Refusal {
  const mark = draft.record(command);
  const run = newestRun(draft.task);
  // It also reaches a run that is being finalized or was paused, since either could still lead to another run.
  if (!run || !ownsTask(run) || run.stop?.pausedBy === null) return undefined;
  draft.decide({ type: 'run.stop_ordered', runId: run.id, data: { pausedBy: null } }, because('stop_requested', mark));
  return undefined;
}

export function resume(draft: Draft, command: CommandOf<'task.resumed'>): Refusal {
  if (!draft.task.paused && pausedBy(draft.task, draft.context) !== undefined) return because('paused_above');
  draft.record(command);
  return undefined;
}

export function attest(draft: Draft, command: CommandOf<'run.stop_attested'>): Refusal {
  const run = findRun(draft.task, command.runId);
  if (!run) return because('run_not_found');
  const mark = draft.record(command);
  if (isLive(run)) endAttempt(draft, run.id, finalEnding(mark, 'stop_attested'));
  return undefined;
}

/** Every press is recorded with its author, refused and joined ones too. Its answer is the very next record. */
export function retry(draft: Draft, command: CommandOf<'task.retry_requested'>): Refusal {
  const { rules, task, context } = draft;
  const { observedRunId: runId } = command.data;
  const verdict = retryAdmission(rules, task, context, runId);
  const reopens = verdict.value?.strategy === 'finalize_result' && !verdict.value.joins;
  const unclaimed = reopens ? claimRefusal(draft) : undefined;
  if (unclaimed) return unclaimed;

  draft.record(command);
  if (verdict.value === null) {
    draft.decide({ type: 'retry.refused', data: {} }, verdict);
    return verdict;
  }
  const { strategy, joins } = verdict.value;
  if (joins) {
    draft.decide({ type: 'retry.joined', data: { strategy } }, verdict);
    return undefined;
  }
  const workspaceClaim = reopens ? (context.workspace?.claim ?? null) : null;
  const admitted = draft.decide({ type: 'retry.admitted', runId, data: { strategy, workspaceClaim } }, verdict);
  if (task.status.cause === (reopens ? 'finalization' : 'failure')) {
    draft.setStatus(reopens ? 'in_progress' : 'todo', 'ledger', because('retry_admitted', admitted));
  }
  return undefined;
}
