import type { RunView } from '@runledger/protocol';
import type { EndState } from '../records/decision.js';
import type { Rules } from '../rules.js';
import { ownCheckpoint, providerWork, unknownAction, type RunState } from '../state/run.js';
import { isClosed, isReassigned, missingSession, type TaskState } from '../state/task.js';
import { firstMatch, isAfter, otherwise, when, type Mark, type Row, type Verdict } from '../verdict.js';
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

export type Outcome = { state: EndState; failure: RunView['failure'] } | 'another_attempt';

const cancelled: Outcome = { state: 'cancelled', failure: null };
const succeeded: Outcome = { state: 'succeeded', failure: null };

export function runOutcome(rules: Rules, task: TaskState, run: RunState, ending: Ending): Verdict<Outcome> {
  const { mark, code, state, source } = ending;
  const failed = (as = code): Outcome => ({ state, failure: { code: as, originalCode: code } });
  const permanent = !ending.retryable || rules.policy.provider.permanentCodes.includes(code);
  const saved = run.result !== null && source === 'observer';
  const succeeds = saved || state === 'succeeded';

  return firstMatch<Outcome>(
    [
      when(
        run.stop !== null && !(succeeds && resultOutlivesStop(task, run)),
        'stop_requested',
        cancelled,
        run.stop,
        mark,
      ),
      when(saved, 'result_already_persisted', succeeded, run.result, mark),
      when(source === 'terminal', 'terminal_reported', state === 'failed' ? failed() : { state, failure: null }, mark),
      when(permanent, 'failure_not_retryable', failed(), mark),
      when(isClosed(task), 'task_closed', failed(), task.status, mark),
      when(isReassigned(task, run), 'task_reassigned', failed(), task.assigned, mark),
      when(
        isOutOfAttempts(rules, run),
        'native_session_retry_exhausted',
        failed('native_session_retry_exhausted'),
        run.attempt,
        mark,
      ),
      ...continuations<Outcome>(task, run, 'another_attempt', failed),
    ],
    otherwise('checkpoint_missing', failed('checkpoint_missing'), providerWork(run), mark),
  );
}

/** Whether the same run can be tried again without repeating provider work, and if not, what holds it. */
export const continuation = (task: TaskState, run: RunState): Verdict<boolean> =>
  firstMatch(
    continuations(task, run, true, () => false),
    otherwise('checkpoint_missing', false, providerWork(run)),
  );

function continuations<Value>(
  task: TaskState,
  run: RunState,
  again: Value,
  held: (code: string) => Value,
): Row<Value>[] {
  const checkpoint = ownCheckpoint(run);
  // A legacy run does not report its actions, so having seen none proves nothing.
  const resumable =
    checkpoint !== null && run.claim.mode === 'native' && !missingSession(task, checkpoint.providerSessionId);
  return [
    when(
      stopBasis(run, 'automatic') === null,
      'process_stop_unproven',
      held('process_stop_unproven'),
      stopEvidence(run),
    ),
    when(providerWork(run) === null, 'bootstrap_retry', again, stopEvidence(run), run.providerWorkStarted),
    when(unknownAction(run) !== null, 'action_outcome_unknown', held('action_outcome_unknown'), unknownAction(run)),
    when(resumable, 'exact_checkpoint_resume', again, checkpoint, stopEvidence(run)),
  ];
}

export const isOutOfAttempts = (rules: Rules, run: RunState): boolean =>
  run.attempt.attempt >= rules.policy.provider.maxAttempts;

/** What an agent says because a Pause cut it short must not leave its task blocked. */
function resultOutlivesStop(task: TaskState, run: RunState): boolean {
  if (!run.result) return false;
  return run.stop?.pausedBy == null || isAfter(run.stop, run.result) || isComplete(task, run);
}
