import type { Author } from '@runledger/protocol';
import type { CommandOf, ControllerFact } from '../records/command.js';
import { finalizationFailure } from '../rules/finalization-failure.js';
import { finalEnding } from '../rules/run-outcome.js';
import { isFinalizing, type RunState } from '../state/run.js';
import { findRun } from '../state/task.js';
import { later } from '../time.js';
import { because } from '../verdict.js';
import type { Draft, Refusal } from './draft.js';
import { endAttempt, finalize } from './ending.js';
import { observeRestart, reportInventory } from './recovery.js';
import { dispatch } from './start.js';

const heartbeatsPerSilence = 4;

export function reportFact(draft: Draft, command: ControllerFact & { author: Author }): Refusal {
  const run = findRun(draft.task, command.runId);
  if (!run) return because('run_not_found');
  if (command.data.generation < run.generation) return because('stale_generation', run.heard);
  if (command.data.generation > run.generation) return because('unknown_generation', run.heard);

  switch (command.type) {
    case 'native.process_start_requested':
      return notRunning(run) ?? dispatch(draft, run, command);
    case 'run.failed':
      return notRunning(run) ?? fail(draft, command);
    case 'run.stop_acknowledged':
      return acknowledgeStop(draft, run, command);
    case 'finalization.attempted':
      return attemptFinalization(draft, run, command);
    case 'native.restart_observed':
      observeRestart(draft, run, command);
      return undefined;
    case 'native.turn_inventory_reported':
      reportInventory(draft, run, command);
      return undefined;
    case 'run.heartbeat': {
      const quietUntil = later(run.heard.at, draft.rules.policy.controller.silenceMs / heartbeatsPerSilence);
      if (run.state === 'running' && quietUntil <= draft.context.now) draft.record(command);
      return undefined;
    }
    case 'native.process_identity_recorded':
    case 'native.local_process_stopped':
    case 'native.remote_environment_released':
    case 'native.checkpoint_saved':
    case 'native.controller_checkpoint_saved':
    case 'native.controller_released':
    case 'run.startup.step':
    case 'run.phase.timing':
      draft.record(command);
      return undefined;
  }
}

/** A verdict that was reached before the run's real outcome arrived must not overwrite it. */
function notRunning(run: RunState): Refusal {
  if (run.ended) return because('run_ended', run.ended);
  return run.nextAttempt ? because('attempt_ended', run.nextAttempt) : undefined;
}

function fail(draft: Draft, command: CommandOf<'run.failed'>): Refusal {
  const { code, state, retryable } = command.data;
  endAttempt(draft, command.runId, { mark: draft.record(command), code, state, retryable, source: 'observer' });
  return undefined;
}

function acknowledgeStop(draft: Draft, run: RunState, command: CommandOf<'run.stop_acknowledged'>): Refusal {
  if (!run.stop) return because('stop_not_requested');
  const mark = draft.record(command);
  if (!run.ended) endAttempt(draft, run.id, finalEnding(mark, 'stop_requested'));
  return undefined;
}

function attemptFinalization(draft: Draft, run: RunState, command: CommandOf<'finalization.attempted'>): Refusal {
  const { now } = draft.context;
  const runId = run.id;
  if (!isFinalizing(run)) return because('finalization_not_open', run.finalization);
  if ((run.finalization.dueAt ?? now) > now) return because('not_due', run.finalization);

  const mark = draft.record(command);
  const verdict =
    command.data.outcome === 'ok'
      ? null
      : finalizationFailure(draft.rules, draft.task, draft.run(runId), { ...mark, ...command.data });
  if (!verdict?.value) {
    finalize(draft, runId);
    return undefined;
  }
  const setback = verdict.value;
  const dueAt = 'delayMs' in setback ? later(now, setback.delayMs) : null;
  draft.decide({ type: 'finalization.failed', runId, data: { failures: setback.failures, dueAt } }, verdict);
  if ('status' in setback) draft.setStatus(setback.status, 'finalization', verdict);
  return undefined;
}
