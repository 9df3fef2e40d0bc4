import type { Answers, RunView } from '@runledger/protocol';
import type { Context } from '../context.js';
import { catchUp } from '../decide/catch-up.js';
import { Draft } from '../decide/draft.js';
import { tick } from '../records/command.js';
import type { Rules } from '../rules.js';
import { causeOf, isStuck, presentation, silentFrom } from '../rules/presentation.js';
import { describeSource, expectedSource } from '../rules/resume-source.js';
import { retryAdmission } from '../rules/retry.js';
import { statusOf } from '../rules/status.js';
import type { RunState } from '../state/run.js';
import { newestRun, type TaskState } from '../state/task.js';
import { addUsage, noUsage } from '../state/usage.js';
import { revisionsOf, type Mark } from '../verdict.js';

/** The state as the next command will find it, whether or not a timer has fired yet. */
export function caughtUp(rules: Rules, task: TaskState, context: Context): TaskState {
  if (task.mirror) return task;
  const draft = new Draft(rules, task, context, tick);
  catchUp(draft);
  return draft.task;
}

/** A mirror's clock stands where the import left it, since what happened after that is unknown. */
export const asSeen = ({ mirror }: TaskState, context: Context): Context =>
  mirror ? { ...context, now: mirror.asOf } : context;

export function view(rules: Rules, recorded: TaskState, around: Context): Answers {
  const context = asSeen(recorded, around);
  const task = caughtUp(rules, recorded, context);
  const inLog = (evidence: Mark[]): Mark[] => evidence.filter((mark) => mark.revision <= context.revision);
  const shown = presentation(rules, task, context);
  const retry = retryAdmission(rules, task, context);
  const source = expectedSource(rules, task);
  const strategy = retry.value?.joins === false ? retry.value.strategy : null;
  const run = newestRun(task);
  const silence = shown.reason === 'controller_silent' && run ? silentFrom(rules, run) : undefined;

  return {
    rules: rules.id,
    ...(task.mirror && { mirror: { system: task.mirror.system, status: task.mirror.sourceStatus, asOf: context.now } }),
    assignee: task.assignee,
    workspace: task.workspace,
    parent: task.parent,
    blockedBy: task.blockedBy,
    createdAt: task.created.at,
    status: statusOf(rules, task),
    statusVersion: Math.min(task.status.revision, context.revision),
    statusReason: task.status.reason,
    presentation: {
      state: shown.value.state,
      reason: causeOf(shown),
      since: silence ?? inLog(shown.evidence).reduce((newest, { at }) => (at > newest ? at : newest), task.created.at),
      step: shown.value.step,
      stuck: isStuck(shown),
      evidence: revisionsOf(inLog(shown.evidence)),
    },
    retry: {
      allowed: strategy !== null,
      strategy,
      reason: retry.reason,
      evidence: revisionsOf(inLog(retry.evidence)),
    },
    resume: describeSource({ ...source, evidence: inLog(source.evidence) }),
    next: shown.value.next,
    pendingMessages: task.pending.length,
    requests: task.requests.map(({ id, kind, runId, revision }) => ({ id, kind, runId, revision })),
    usage: task.runs.flatMap(({ usage }) => usage).reduce((sum, { usage }) => addUsage(sum, usage), noUsage),
    runs: task.runs.map(viewRun),
  };
}

function viewRun(run: RunState): RunView {
  const { phase, failures, reason, dueAt } = run.finalization;
  return {
    id: run.id,
    agent: run.claim.agent,
    state: run.state,
    attempts: run.mirrored?.attempts ?? run.attempt.attempt,
    generation: run.generation,
    startedAt: run.started.at,
    endedAt: run.ended?.at ?? null,
    stopBasis: run.stopBasis,
    failure: run.failure,
    finalization: { phase, failures, reason: reason ?? undefined, dueAt: dueAt ?? undefined },
  };
}
