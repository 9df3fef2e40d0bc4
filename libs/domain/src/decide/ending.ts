import { arbitrate, waitsForController } from '../rules/finalization.js';
import { runOutcome, type Ending, type Outcome } from '../rules/run-outcome.js';
import { later } from '../time.js';
import type { Verdict } from '../verdict.js';
import type { Draft } from './draft.js';

/** An attempt is over: either the run ends, or it gets another. */
export function endAttempt(draft: Draft, runId: string, ending: Ending): void {
  const verdict = runOutcome(draft.rules, draft.task, draft.run(runId), ending);
  if (verdict.value === 'another_attempt') {
    scheduleAttempt(draft, runId, ending.code, draft.rules.policy.provider.retryDelayMs, verdict);
  } else {
    endRun(draft, runId, verdict.value, verdict);
  }
}

export function scheduleAttempt(
  draft: Draft,
  runId: string,
  code: string,
  delayMs: number,
  verdict: Verdict<unknown>,
): void {
  const data = { dueAt: later(draft.context.now, delayMs), attempt: draft.run(runId).attempt.attempt + 1, code };
  draft.decide({ type: 'run.attempt_scheduled', runId, data }, verdict);
}

export function endRun(draft: Draft, runId: string, data: Exclude<Outcome, string>, verdict: Verdict<unknown>): void {
  draft.decide({ type: 'run.ended', runId, data }, verdict);
  if (!waitsForController(draft.run(runId))) finalize(draft, runId);
}

export function finalize(draft: Draft, runId: string): void {
  const run = draft.run(runId);
  const verdict = arbitrate(draft.rules, draft.task, draft.context, run);
  const { value } = verdict;
  draft.decide({ type: 'run.finalized', runId, data: { status: value?.status ?? null } }, verdict);
  if (!value) return;
  draft.setStatus(value.status, value.cause, verdict, run.failure?.code);
  if (!value.again) return;
  draft.decide(
    { type: 'task.run_scheduled', data: { dueAt: draft.context.now, predecessorRunId: runId, attemptsUsed: 0 } },
    verdict,
  );
}
