import type { RunView } from '@runledger/protocol';
import type { EndState } from '../records/decision.js';
import type { Rules } from '../rules.js';
import { ownCheckpoint, providerWork, unknownAction, type RunState } from '../state/run.js';
import { isClosed, isReassigned, missingSession, type TaskState } from '../state/task.js';
import { firstMatch, isAfter, otherwise, when, type Mark, type Verdict } from '../verdict.js';
import { isComplete } from './finalization.js';
import { stopBasis, stopEvidence } from './stop-proof.js';

/** Why an attempt is over. */
export interface Ending {
  mark: Mark;
  code: string;
  state: EndState;
  retryable: boolean;
  /** A runner's own terminal says how it ended. A blocked recovery knows that its process may be alive. */
  source: 'terminal' | 'blocked_recovery' | 'observer';
}

/** An ending that was seen from outside the runner, and that no further attempt may follow. */
export function finalEnding(mark: Mark, code: string, source: Ending['source'] = 'observer'): Ending {
  return { mark, code, state: 'failed', retryable: false, source };
}

export type Outcome = { state: EndState; failure: RunView['failure'] } | 'another_attempt';

const cancelled: Outcome = { state: 'cancelled', failure: null };
const succeeded: Outcome = { state: 'succeeded', failure: null };

export function runOutcome(rules: Rules, task: TaskState, run: RunState, ending: Ending): Verdict<Outcome> {
  const { mark, code, state, source } = ending;
  const failed = (as = code): Outcome => ({ state, failure: { code: as, originalCode: code } });
  const permanent = !ending.retryable || rules.policy.provider.permanentCodes.includes(code);
  const saved = run.result !== null && source === 'observer';
  const stopped = run.stop !== null && !((saved || state === 'succeeded') && resultOutlivesStop(task, run));
  const exhausted = 'native_session_retry_exhausted';
  const next = continuation(task, run);

  return firstMatch<Outcome>(
    [
      when(stopped, 'stop_requested', cancelled, run.stop, mark),
      when(saved, 'result_already_persisted', succeeded, run.result, mark),
      when(source === 'terminal', 'terminal_reported', state === 'failed' ? failed() : { state, failure: null }, mark),
      when(permanent, 'failure_not_retryable', failed(), mark),
      when(isClosed(task), 'task_closed', failed(), task.status, mark),
      when(isReassigned(task, run), 'task_reassigned', failed(), task.assigned, mark),
      when(isOutOfAttempts(rules, run), exhausted, failed(exhausted), run.attempt, mark),
    ],
    otherwise(next.reason, next.value ? 'another_attempt' : failed(next.reason), ...next.evidence, mark),
  );
}

/** Whether the same run can be tried again without repeating provider work, and if not, what holds it. */
export function continuation(task: TaskState, run: RunState): Verdict<boolean> {
  const proof = stopEvidence(run);
  const work = providerWork(run);
  const unknown = unknownAction(run);
  const checkpoint = ownCheckpoint(run);
  // A legacy run does not report its actions, so having seen none proves nothing.
  const resumable =
    checkpoint !== null && run.claim.mode === 'native' && !missingSession(task, checkpoint.providerSessionId);

  return firstMatch<boolean>(
    [
      when(stopBasis(run, 'automatic') === null, 'process_stop_unproven', false, proof),
      when(work === null, 'bootstrap_retry', true, proof, run.providerWorkStarted),
      when(unknown !== null, 'action_outcome_unknown', false, unknown),
      when(resumable, 'exact_checkpoint_resume', true, checkpoint, proof),
    ],
    otherwise('checkpoint_missing', false, work),
  );
}

export const isOutOfAttempts = (rules: Rules, run: RunState): boolean =>
  run.attempt.attempt >= rules.policy.provider.maxAttempts;

/** What an agent says because a Pause cut it short must not leave its task blocked. */
function resultOutlivesStop(task: TaskState, run: RunState): boolean {
  if (!run.result) return false;
  return run.stop?.pausedBy === null || isAfter(run.stop, run.result) || isComplete(task, run);
}
