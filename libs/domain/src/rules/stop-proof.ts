import type { StopBasis } from '@runledger/protocol';
import type { Holder } from '../context.js';
import { isFinalizing, ownsTask, type Process, type RunState } from '../state/run.js';
import { isClosed, lastWorkingRun, type TaskState } from '../state/task.js';
import type { Mark } from '../verdict.js';

/** A local stop counts when it names the process that was last identified. A remote run's pids prove nothing. */
export function localStop(run: RunState): Process['stopped'] {
  const { identity, stopped } = run.process;
  if (run.claim.placement !== 'local' || !stopped) return null;
  const matches = identity
    ? stopped.host === identity.host &&
      stopped.processPid === identity.processPid &&
      stopped.processGroupId === identity.processGroupId
    : stopped.processPid === null;
  return matches ? stopped : null;
}

export const stopProof = (run: RunState): Mark | null =>
  run.claim.placement === 'local' ? localStop(run) : run.process.environmentReleased;

/** Why the run is known to have no process left, or null if it may have one. */
export function stopBasis(run: RunState, next: 'automatic' | 'by_person'): StopBasis | null {
  const { requested, attested, worked } = run.process;
  if (run.state === 'succeeded') return 'succeeded';
  if (stopProof(run)) return 'proved';
  if (attested) return 'attested';
  if (requested) return null;
  // Work with no start request came from a process that nobody watched. Only a person may assume that it is gone.
  return worked && next === 'automatic' ? null : 'no_process';
}

/** The records that a stop basis, or the lack of one, rests on. */
export const stopEvidence = (run: RunState): Mark =>
  stopProof(run) ?? run.process.attested ?? run.process.requested ?? run.process.worked ?? run.attempt;

/** The run that keeps other tasks out of this task's workspace. Silence never frees one. */
export function workspaceHolder(task: TaskState): Holder | null {
  const run = lastWorkingRun(task);
  if (!run) return null;
  const unproven = !ownsTask(run);
  if (unproven && stopBasis(run, 'by_person') !== null) return null;
  const unwatched = !isFinalizing(run) && (isClosed(task) || run.state === 'cancelled');
  return { runId: run.id, unproven, ...(unwatched && { heardAt: run.heard.at }) };
}
