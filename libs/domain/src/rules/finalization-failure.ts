import type { Status } from '@runledger/protocol';
import type { Rules } from '../rules.js';
import type { RunState } from '../state/run.js';
import type { TaskState } from '../state/task.js';
import { firstMatch, otherwise, when, type Mark, type Verdict } from '../verdict.js';
import { supersessions } from './finalization.js';

/** Null closes the finalization, since the run no longer speaks for its task. */
export type Setback = { failures: number; delayMs: number } | { failures: number; status: Status } | null;

const contentionCauses = ['status_cas_exhausted', 'side_effect_planning_failed'];

/** Finalization has its own budget, and costs no provider attempt. */
export function finalizationFailure(
  rules: Rules,
  task: TaskState,
  run: RunState,
  failure: Mark & { cause: string; scope?: string },
): Verdict<Setback> {
  const { maxFailures, retryDelayMs, contentionDelaysMs } = rules.policy.finalization;
  const failures = run.finalization.failures + 1;
  const inWorkspace = failure.scope === 'workspace';
  const backoffMs = contentionDelaysMs[run.finalization.delaysUsed];
  const backsOff = contentionCauses.includes(failure.cause) && run.state === 'succeeded' && backoffMs !== undefined;

  return firstMatch<Setback>(
    [
      ...supersessions(task, run),
      when(failures < maxFailures, 'finalization_retry_scheduled', { failures, delayMs: retryDelayMs }, failure),
      when(inWorkspace, 'native_workspace_sync_out_retry_exhausted', { failures, status: 'blocked' }, failure),
      when(backsOff, 'automatic_finalization_backoff', { failures: 0, delayMs: backoffMs ?? 0 }, failure),
    ],
    otherwise('native_finalization_retry_exhausted', { failures, status: 'in_review' }, failure),
  );
}
