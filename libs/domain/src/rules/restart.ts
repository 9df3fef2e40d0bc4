import type { FactData } from '@runledger/protocol';
import type { RunnerDisposition } from '../records/decision.js';
import type { Rules } from '../rules.js';
import { isLive, type RunState } from '../state/run.js';
import { isClosed, isReassigned, type TaskState } from '../state/task.js';
import { firstMatch, otherwise, when, type Mark, type Verdict } from '../verdict.js';
import { continuation, isOutOfAttempts } from './run-outcome.js';

export type Sighting = Mark & Exclude<FactData<'native.restart_observed'>, { restartKind: 'graceful' }>;

const isControllerGone = (run: RunState, seen: Sighting): boolean =>
  seen.previousController === 'absent' || run.suspended !== null;

const isOtherHost = (run: RunState, seen: Sighting): boolean =>
  run.claim.placement === 'local' && (run.process.identity?.host ?? seen.host) !== seen.host;

const areBothAbsent = (seen: Sighting): boolean => seen.runner === 'absent' && seen.provider === 'absent';

/** A controller that may be alive may also be about to spawn, so absence proves nothing until it is gone. */
export const provesStop = (run: RunState, seen: Sighting): boolean =>
  run.claim.placement === 'local' && isControllerGone(run, seen) && !isOtherHost(run, seen) && areBothAbsent(seen);

/** What a new controller may do with a run that it found. `run` already holds any stop proof that the sighting gave. */
export function restartRecovery(
  rules: Rules,
  task: TaskState,
  run: RunState,
  seen: Sighting,
): Verdict<RunnerDisposition> {
  const { identity } = run.process;
  const alive = seen.runner === 'alive' && run.state === 'running';
  const otherHost = isOtherHost(run, seen);
  const { reason, evidence } = continuation(task, run);

  return firstMatch<RunnerDisposition>(
    [
      when(!isControllerGone(run, seen), 'previous_controller_not_gone', 'awaiting_evidence', seen),
      when(!isLive(run), 'run_ended', 'already_finalized', run.ended),
      when(alive && identity !== null && !otherHost, 'runner_alive', 'reattach_existing_runner', identity, seen),
      when(otherHost, 'observed_from_another_host', 'blocked', identity, seen),
      when(alive, 'runner_identity_unrecorded', 'blocked', seen),
      when(!areBothAbsent(seen), 'process_not_absent', 'blocked', seen),
      when(run.result !== null, 'result_already_persisted', 'already_finalized', run.result),
      when(run.stop !== null, 'stop_requested', 'already_finalized', run.stop),
      when(isClosed(task), 'task_closed', 'blocked', task.status),
      when(isReassigned(task, run), 'task_reassigned', 'blocked', task.assigned),
      when(isOutOfAttempts(rules, run), 'native_session_retry_exhausted', 'blocked', run.attempt),
      when(reason === 'process_stop_unproven', 'process_stop_unproven', 'blocked', ...evidence),
      when(reason === 'exact_checkpoint_resume', 'exact_checkpoint_resume', 'resume_dead_runner', ...evidence),
      when(reason === 'bootstrap_retry', 'bootstrap_retry', 'bootstrap_incomplete', ...evidence),
    ],
    otherwise('ambiguous_provider_recovery_evidence', 'blocked', ...evidence, seen),
  );
}
