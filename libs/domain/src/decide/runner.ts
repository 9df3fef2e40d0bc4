import type { CommandOf } from '../records/command.js';
import { finalEnding } from '../rules/run-outcome.js';
import { isLate } from '../state/run.js';
import { findRun, type TaskState } from '../state/task.js';
import { because } from '../verdict.js';
import type { Draft, Refusal } from './draft.js';
import { endAttempt } from './ending.js';

/** Most events of a running attempt lead to no decision, so they need nothing from other streams. */
export function isRoutine(task: TaskState, { runId, attempt, data }: CommandOf<'runner.event'>): boolean {
  const run = findRun(task, runId);
  return (
    run !== undefined && !isLate(run, attempt) && data.signal !== 'terminal' && data.signal !== 'invalid_authority'
  );
}

export function hearEvent(draft: Draft, command: CommandOf<'runner.event'>): Refusal {
  const run = findRun(draft.task, command.runId);
  if (!run) return because('run_not_found');
  const mark = draft.record(command);
  const { data } = command;
  if (isLate(run, command.attempt)) return undefined;

  if (data.signal === 'terminal') {
    const code = run.errorCode ?? 'native_turn_failed';
    endAttempt(draft, run.id, { mark, code, state: data.state, retryable: false, source: 'terminal' });
  } else if (data.signal === 'invalid_authority') {
    endAttempt(draft, run.id, finalEnding(mark, 'thread_binding_mismatch'));
  }
  return undefined;
}
