import { describe, it } from '@jest/globals';
import {
  assign,
  completes,
  exhausted,
  failsToFinalizeThrice,
  finalizeFails,
  finalizeOk,
  finalizing,
  given,
  result,
  retry,
  seconds,
  setStatus,
  task,
  terminal,
  wait,
  waitMs,
  working,
  type Step,
} from '../testing/index.js';

const pending = [task(), finalizing()];
const givesUp = (status: string, reason: string) => [
  `finalization.failed for good: ${reason}`,
  `status ${status}: ${reason}`,
];
const asksForReview = givesUp('in_review', 'native_finalization_retry_exhausted');
const contention = failsToFinalizeThrice('status_cas_exhausted');

describe('a failed finalization', () => {
  it('is tried again in 30 s and no sooner, with the status kept and no provider attempt spent', () => {
    given(pending)
      .when(finalizeFails())
      .expect('finalization.failed again in 30s: finalization_retry_scheduled')
      .shows({
        status: 'in_progress',
        attempts: [1],
        finalization: {
          phase: 'retryable_failure',
          failures: 1,
          reason: 'finalization_retry_scheduled',
          dueAt: seconds(30),
        },
      })
      .given(waitMs(29_999))
      .when(finalizeOk)
      .refuses('not_due')
      .given(waitMs(1))
      .when(finalizeOk)
      .expect(...completes);
  });

  it('gives up at the third failure, and the run stays succeeded', () => {
    given(exhausted)
      .expect(...asksForReview)
      .shows({
        runs: ['r1 succeeded'],
        finalization: { phase: 'terminal_failure', failures: 3, reason: 'native_finalization_retry_exhausted' },
      })
      .when(finalizeOk)
      .refuses('finalization_not_open');
  });

  it('blocks the task when the workspace cannot be saved, contention or not', () => {
    given(pending, failsToFinalizeThrice('status_cas_exhausted', 'workspace'))
      .expect(...givesUp('blocked', 'native_workspace_sync_out_retry_exhausted'))
      .shows({ presentation: 'failed: native_workspace_sync_out_retry_exhausted' });
  });

  it.each(['status_cas_exhausted', 'side_effect_planning_failed'])(
    'waits 2 and then 10 minutes on %s, gives up at the ninth failure, and commits on Retry',
    (cause) => {
      const round = failsToFinalizeThrice(cause);
      given(pending, round)
        .expect('finalization.failed again in 120s: automatic_finalization_backoff')
        .given(wait(120), round)
        .expect('finalization.failed again in 600s: automatic_finalization_backoff')
        .shows({ status: 'in_progress', presentation: 'working: automatic_finalization_backoff' })
        .given(wait(600), round)
        .expect(...asksForReview)
        .given(retry(), finalizeOk)
        .shows({ status: 'done', runs: ['r1 succeeded'] });
    },
  );

  it('gets no longer delay for a run that did not succeed', () => {
    given(task(), working('r1', { finalizer: 'controller' }), result(), terminal('failed'), contention).expect(
      ...asksForReview,
    );
  });

  it('does not get its delays back from a Retry', () => {
    given(pending, contention, wait(120), contention, wait(600), contention, retry(), contention).expect(
      ...asksForReview,
    );
  });

  it.each<[string, Step]>([
    ['terminal_status_preserved', setStatus('cancelled')],
    ['native_finalization_superseded', assign('writer')],
    ['status_changed_by_user', setStatus('blocked')],
  ])('closes as %s when the run no longer speaks for its task', (reason, step) => {
    given(pending, step).when(finalizeFails()).expect(`run.finalized: ${reason}`);
  });
});
