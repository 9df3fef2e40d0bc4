import type { Next, PresentationState, Reason } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { hasFailed, isExhausted, isFinalizing, ownsTask, type RunState } from '../state/run.js';
import { isClosed, lastWorkingRun, newestRun, type TaskState } from '../state/task.js';
import { later, type Time } from '../time.js';
import { firstMatch, otherwise, when, type Row, type Verdict } from '../verdict.js';
import { dueAt, dueCause, startGates } from './gates.js';
import { pausedBy, unfinishedDependencies } from './relations.js';
import { retryAdmission, type Admission } from './retry.js';
import { isBlockedByPerson, statusOf } from './status.js';
import { stopBasis, stopEvidence } from './stop-proof.js';

export interface Presentation {
  state: PresentationState;
  next: Next | null;
  step?: 'finishing_recovery';
  /** A recorded cause that says more than the row's reason, such as a failure's code. */
  cause?: string | null;
}

const asks = (action: Next['action'], more?: Partial<Next>): Presentation => ({
  state: 'waiting_for_user',
  next: { actor: action === 'attest' || action === 'release' ? 'operator' : 'user', action, ...more },
});
const working = (action: Next['action']): Presentation => ({ state: 'working', next: { actor: 'controller', action } });
const waitsFor = (taskId: string | undefined): Presentation => ({
  state: 'waiting',
  next: { actor: 'task', action: 'finish', taskId },
});

/** How the task looks to a person, and who must do what next. No open task is left without a next step. */
export function presentation(rules: Rules, task: TaskState, context: Context): Verdict<Presentation> {
  const run = newestRun(task);
  const gate = startGates(rules, task, context, task.assignee);
  const retry = retryAdmission(rules, task, context);
  const gated = (reason: Reason, shown: Presentation): Row<Presentation> =>
    when(gate.reason === reason, reason, shown, ...gate.evidence);
  const [dependency] = unfinishedDependencies(task, context);
  const status = statusOf(rules, task);
  const cause = task.status.reason;
  const parked = { ...asks(task.status.cause === 'person' ? 'set_status' : 'message'), cause };
  const busy = waitsForWorkspace(rules, context);

  return firstMatch<Presentation>(
    [
      when(isClosed(task), 'task_closed', { state: 'resolved', next: null, cause }, task.status),
      when(task.held !== null, 'held_after_restore', asks('release'), task.held),
      ...(run ? [finishingRecovery(run)] : []),
      ...mirrorAtRest(task, run),
      ...needsPerson(rules, task, context, gate),
      ...(run ? inHand(run) : []),
      gated('gates_open', working('start_run')),
      gated('workspace_busy', busy),
      when(retry.reason === 'workspace_busy', 'workspace_busy', busy, ...retry.evidence),
      when(dependency !== undefined, 'dependencies_blocked', waitsFor(dependency?.id), task.dependenciesSet),
      gated('not_due', scheduled(task)),
      ...(run ? failures(task, run, retry) : []),
      when(status === 'in_review' || status === 'blocked', 'task_blocked', parked, task.status),
      gated('action_outcome_unknown', asks('message')),
      gated('late_evidence', asks('message')),
    ],
    otherwise('awaiting_input', idle(run), task.status, run?.finalization),
  );
}

function finishingRecovery(run: RunState): Row<Presentation> {
  const { reason, dueAt: due } = run.finalization;
  const next = { actor: 'controller', action: 'finalize', dueAt: due ?? undefined } as const;
  const shown = { state: 'working', step: 'finishing_recovery', next, cause: reason } as const;
  return when(isFinalizing(run) && reason !== null, 'finalization_retry_scheduled', shown, run.finalization);
}

/** The other system expects nothing of an agent, so the task is not stuck. */
function mirrorAtRest({ mirror }: TaskState, run: RunState | undefined): Row<Presentation>[] {
  if (!mirror?.rest) return [];
  const isAsking = mirror.rest === 'question_open' || mirror.rest === 'approval_open';
  const shown = isAsking ? asks('answer') : { ...asks('set_status'), state: 'resolved' as const };
  return [when(run?.state !== 'running', mirror.rest, shown, mirror.described)];
}

function needsPerson(rules: Rules, task: TaskState, context: Context, gate: Verdict<unknown>): Row<Presentation>[] {
  const [request] = task.requests;
  const asked = request?.kind === 'approval' ? 'approval_open' : 'question_open';
  const pauser = pausedBy(task, context);
  const run = lastWorkingRun(task);
  const atRest = run?.state !== 'running';
  const cancelled = unfinishedDependencies(task, context).some((dependency) => dependency.state === 'cancelled');

  return [
    when(request !== undefined, asked, asks('answer', { requestId: request?.id }), request),
    when(pauser !== undefined, 'task_paused', asks('resume', task.paused ? {} : { taskId: pauser }), task.paused),
    ...(run ? needsAttestation(rules, task, context, run, gate) : []),
    when(task.assignee === null, 'task_unassigned', asks('assign'), task.assigned),
    when(atRest && task.cycle?.checked === true, 'dependency_cycle', asks('edit_dependencies'), task.cycle),
    when(atRest && cancelled, 'dependency_cancelled', asks('edit_dependencies'), task.dependenciesSet),
  ];
}

/** A missing stop proof matters once a run is owed, or when it keeps a failed run from being retried. */
function needsAttestation(
  rules: Rules,
  task: TaskState,
  { now }: Context,
  run: RunState,
  gate: Verdict<unknown>,
): Row<Presentation>[] {
  const attest = asks('attest', { runId: run.id });
  const silence = silentFrom(rules, run);
  const holdsRun = task.debts.length > 0 && gate.reason === 'process_stop_unproven';
  const holdsRetry = hasFailed(run) && !ownsTask(run) && stopBasis(run, 'by_person') === null;
  return [
    when(silence !== undefined && silence <= now, 'controller_silent', attest, run.mirrored?.abandoned ?? run.heard),
    when(holdsRun || holdsRetry, 'process_stop_unproven', attest, stopEvidence(run), run.ended),
  ];
}

const inHand = (run: RunState): Row<Presentation>[] => [
  when(run.state === 'running' && run.stop !== null, 'stop_requested', working('acknowledge_stop'), run.stop),
  when(run.state === 'running', 'run_in_progress', working('finish_run'), run.attempt),
  when(isFinalizing(run), 'finalization_pending', working('finalize'), run.ended),
];

function waitsForWorkspace(rules: Rules, context: Context): Presentation {
  const holder = context.workspace?.holder;
  const attest = asks('attest', { taskId: holder?.taskId, runId: holder?.runId });
  const silence = holderSilentFrom(rules, context);
  if (silence !== undefined && silence <= context.now) return { ...attest, cause: 'controller_silent' };
  return holder?.unproven ? { ...attest, state: 'waiting' } : waitsFor(holder?.taskId);
}

const scheduled = (task: TaskState): Presentation => ({
  state: 'retry_scheduled',
  next: { actor: 'controller', action: 'start_run', dueAt: dueAt(task) },
  cause: dueCause(task),
});

function failures(task: TaskState, run: RunState, retry: Verdict<Admission>): Row<Presentation>[] {
  const waitsForEdit = isBlockedByPerson(task) || retry.reason === 'saved_result_retry_disabled';
  const action = retry.value?.joins === false ? 'retry' : waitsForEdit ? 'set_status' : 'message';
  const failed = (cause?: string | null): Presentation => ({ state: 'failed', next: { actor: 'user', action }, cause });
  return [
    when(isExhausted(run), 'native_finalization_retry_exhausted', failed(run.finalization.reason), run.finalization),
    when(hasFailed(run), 'run_failed', failed(run.failure?.code), run.ended),
  ];
}

function idle(run: RunState | undefined): Presentation {
  const reason = run?.finalization.reason;
  const cause = reason === 'board_response_waiting' || reason === 'cancellation_run_only' ? reason : null;
  return { state: 'resolved', next: { actor: 'user', action: 'message' }, cause };
}

/** When a running run's controller counts as silent, unless it is heard from first. */
export function silentFrom(rules: Rules, run: RunState): Time | undefined {
  if (run.state !== 'running') return undefined;
  return run.mirrored ? run.mirrored.abandoned?.at : later(run.heard.at, rules.policy.controller.silenceMs);
}

/** A closed or stopped task asks nobody about its silent run, so a task that waits for its workspace does. */
export function holderSilentFrom(rules: Rules, { workspace }: Context): Time | undefined {
  const heardAt = workspace?.holder?.heardAt;
  return heardAt && later(heardAt, rules.policy.controller.silenceMs);
}

export const causeOf = ({ value, reason }: Verdict<Presentation>): string => value.cause ?? reason;

/** A question, an approval and a Pause wait for a person by design. */
export function isStuck({ value: { state }, reason }: Verdict<Presentation>): boolean {
  const byDesign = reason === 'question_open' || reason === 'approval_open' || reason === 'task_paused';
  return state === 'failed' || (state === 'waiting_for_user' && !byDesign);
}
