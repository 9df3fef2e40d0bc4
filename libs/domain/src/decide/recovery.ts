import type { CommandOf } from '../records/command.js';
import { replacement } from '../rules/replacement.js';
import { provesStop, restartRecovery, type Sighting } from '../rules/restart.js';
import { finalEnding } from '../rules/run-outcome.js';
import { localStop } from '../rules/stop-proof.js';
import { isFinalizing, isLive, type RunState } from '../state/run.js';
import { later } from '../time.js';
import { because } from '../verdict.js';
import type { Draft } from './draft.js';
import { endAttempt, scheduleAttempt } from './ending.js';

export function observeRestart(draft: Draft, run: RunState, command: CommandOf<'native.restart_observed'>): void {
  const mark = draft.record(command);
  if (command.data.restartKind !== 'graceful') {
    recover(draft, run.id, { ...mark, ...command.data });
    return;
  }
  const { restartKind, signal } = command.data;
  const data = { restartKind, signal, runnerDisposition: 'awaiting_runner_reattach', retryRunCreated: false } as const;
  draft.decide(
    { type: 'native.recovery.transition', runId: run.id, data: { ...data, ...identityOf(run) } },
    because('graceful_shutdown', mark),
  );
}

function recover(draft: Draft, runId: string, seen: Sighting): void {
  recordAbsence(draft, draft.run(runId), seen);
  const run = draft.run(runId);
  const verdict = restartRecovery(draft.rules, draft.task, run, seen);
  const runnerDisposition = verdict.value;
  const adopts = runnerDisposition === 'reattach_existing_runner';
  const retries = runnerDisposition === 'resume_dead_runner' || runnerDisposition === 'bootstrap_incomplete';
  const finishes = runnerDisposition === 'already_finalized' && (isLive(run) || isFinalizing(run));

  const data = {
    restartKind: seen.restartKind,
    recoveryRequestId: seen.recoveryRequestId ?? null,
    runnerDisposition,
    // Raising the generation fences the previous controller, and any other that is claiming at this moment.
    ...((adopts || retries || finishes) && {
      controllerId: seen.controllerId,
      controllerGeneration: run.generation + 1,
    }),
    ...((adopts || retries) && { providerAttempt: run.attempt.attempt + Number(retries) }),
    ...(adopts && identityOf(run)),
  };
  const mark = draft.decide({ type: 'native.recovery.transition', runId, data }, verdict);

  if (retries) {
    scheduleAttempt(draft, runId, 'process_lost', 0, verdict);
  } else if (runnerDisposition === 'blocked') {
    endAttempt(draft, runId, finalEnding(mark, verdict.reason, 'blocked_recovery'));
  } else if (finishes && isLive(run)) {
    endAttempt(draft, runId, finalEnding(mark, 'process_lost'));
  }
}

function recordAbsence(draft: Draft, run: RunState, seen: Sighting): void {
  if (!provesStop(run, seen) || localStop(run)) return;
  const { identity } = run.process;
  const data = {
    host: seen.host,
    processPid: identity?.processPid ?? null,
    processGroupId: identity?.processGroupId ?? null,
  };
  draft.decide(
    { type: 'native.local_process_stopped', runId: run.id, data },
    because('processes_absent', identity, seen),
  );
}

function identityOf({ process: { identity } }: RunState) {
  return (
    identity && {
      processPid: identity.processPid,
      processGroupId: identity.processGroupId,
      startFingerprint: identity.startFingerprint,
    }
  );
}

/** One append verifies the turn, lifts the block and schedules the successor. */
export function reportInventory(
  draft: Draft,
  run: RunState,
  command: CommandOf<'native.turn_inventory_reported'>,
): void {
  const inventory = { ...draft.record(command), ...command.data };
  const verdict = replacement(draft.rules, draft.task, draft.context, draft.run(run.id), inventory);
  if (verdict.value === null) {
    draft.decide({ type: 'run.replacement_refused', runId: run.id, data: {} }, verdict);
    return;
  }
  const data = {
    processPid: run.process.identity?.processPid ?? null,
    providerPid: run.process.identity?.providerPid ?? null,
    providerSessionId: inventory.providerSessionId,
    providerTurnId: inventory.providerTurnId,
    stateDigest: inventory.stateDigest,
    completedTaskControlCallIds: inventory.calls.map(({ id }) => id),
  };
  draft.decide({ type: 'native.stopped_text_turn_verified', runId: run.id, data }, verdict);
  draft.setStatus('todo', 'ledger', verdict);
  const dueAt = later(draft.context.now, draft.rules.policy.replacement.delayMs);
  draft.decide(
    { type: 'task.run_scheduled', data: { dueAt, predecessorRunId: run.id, attemptsUsed: run.attempt.attempt } },
    verdict,
  );
}
