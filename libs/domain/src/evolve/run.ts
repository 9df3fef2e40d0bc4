import type { RunDecisions, Start } from '../records/decision.js';
import type { EntryOf, RunEntry } from '../records/entry.js';
import { providerWork, type RunState } from '../state/run.js';
import type { TaskState } from '../state/task.js';
import { markOf, type Mark } from '../verdict.js';
import { noActions } from './actions.js';
import { observe } from './observation.js';
import { noProcess, noteWork, recordIdentity, recordStop, requestProcess } from './process.js';

export function evolveRun(task: TaskState, before: RunState | undefined, entry: RunEntry): RunState {
  if (entry.type === 'run.started') return startRun(task, entry.runId, entry.data, markOf(entry));
  if (!before) throw new Error(`Revision ${entry.revision} of task ${task.id} belongs to a run that never started.`);
  const mark = markOf(entry);
  // A restart may be reported by a rival, whose word says nothing of the controller that holds the run.
  const isHeard = entry.author.kind === 'controller' && entry.type !== 'native.restart_observed';
  const run = isHeard ? { ...before, heard: mark } : before;

  switch (entry.type) {
    case 'runner.event':
      return observe(task, run, entry);
    case 'native.process_start_requested':
      return requestProcess(run, mark);
    case 'native.process_identity_recorded':
      return recordIdentity(run, { ...mark, ...entry.data });
    case 'native.local_process_stopped':
      return recordStop(run, entry);
    case 'native.remote_environment_released':
      return { ...run, process: { ...run.process, environmentReleased: mark } };
    case 'run.stop_attested':
      return { ...run, process: { ...run.process, attested: mark } };
    case 'native.checkpoint_saved':
      return saveCheckpoint(run, entry);
    case 'native.controller_checkpoint_saved':
      return { ...run, controllerCheckpoint: mark };
    case 'native.controller_released':
      return { ...run, released: mark };
    case 'run.failed':
      return reportFailure(run, entry);
    case 'run.attempt_scheduled': {
      const { dueAt, reason, code } = entry.data;
      return { ...run, state: 'retry_scheduled', nextAttempt: { ...mark, dueAt, reason, code } };
    }
    case 'run.attempt_started':
      return { ...run, ...beginAttempt(task, run.bindings, entry.data, mark) };
    case 'run.dispatch_refused':
      return { ...run, undone: entry.data.restored && providerWork(run) === null };
    case 'run.stop_ordered':
      return { ...run, stop: { ...mark, pausedBy: entry.data.pausedBy } };
    case 'run.ended': {
      const { state, failure } = entry.data;
      return { ...run, state, failure, ended: mark, nextAttempt: null, finalization: { ...run.finalization, ...mark } };
    }
    case 'run.finalized':
    case 'finalization.failed':
    case 'retry.admitted':
      return { ...run, finalization: advanceFinalization(run.finalization, entry) };
    case 'native.recovery.transition':
      return recover(run, entry);
    case 'native.stopped_text_turn_verified':
      return { ...run, replaced: mark };
    case 'run.heartbeat':
    case 'run.startup.step':
    case 'run.phase.timing':
    case 'run.stop_acknowledged':
    case 'run.dispatch_allowed':
    case 'run.replacement_refused':
    case 'native.restart_observed':
    case 'native.turn_inventory_reported':
    case 'finalization.attempted':
      return run;
  }
}

function beginAttempt(task: TaskState, bindings: RunState['bindings'], start: Start, mark: Mark) {
  const { claim, attempt, generation, resume, directReply } = start;
  return {
    attempt: { ...mark, claim, attempt, generation, resume, directReply, offered: task.pending },
    bindings: [...bindings, { attempt, sourceInstanceId: claim.sourceInstanceId, sessionId: claim.sessionId }],
    settled: task.debts,
    nextAttempt: null,
    state: 'running',
    controllerId: claim.controllerId,
    generation,
    heard: mark,
    suspended: null,
    released: null,
    process: noProcess,
    errorCode: null,
  } satisfies Partial<RunState>;
}

export function startRun(task: TaskState, id: string, start: RunDecisions['run.started'], mark: Mark): RunState {
  const { claim, stopBasis, automatic } = start;
  return {
    id,
    claim,
    started: mark,
    stopBasis,
    automatic,
    ...beginAttempt(task, [], start, mark),
    ended: null,
    failure: null,
    undone: false,
    stop: null,
    firstProcess: null,
    firstRunnerEvent: null,
    firstOwnCheckpoint: null,
    providerWorkStarted: null,
    checkpoint: null,
    controllerCheckpoint: null,
    providerSessionId: null,
    turnId: null,
    actions: noActions,
    result: null,
    finalization: { ...mark, phase: 'pending', reason: null, failures: 0, delaysUsed: 0, dueAt: null, retried: null },
    replaced: null,
    meters: [],
    usage: [],
  };
}

function saveCheckpoint(before: RunState, entry: EntryOf<'native.checkpoint_saved'>): RunState {
  const mark = markOf(entry);
  const run = { ...before, checkpoint: { ...mark, ...entry.data } };
  if (entry.data.cursor === null) return run;
  return { ...noteWork(run, mark), firstOwnCheckpoint: run.firstOwnCheckpoint ?? mark };
}

function reportFailure(run: RunState, entry: EntryOf<'run.failed'>): RunState {
  const { providerWorkStarted: value, released } = entry.data;
  const mark = markOf(entry);
  return {
    ...(value ? noteWork(run, mark) : run),
    released: released ? mark : run.released,
    providerWorkStarted: run.providerWorkStarted?.value ? run.providerWorkStarted : { ...mark, value },
  };
}

function recover(run: RunState, entry: EntryOf<'native.recovery.transition'>): RunState {
  const { runnerDisposition, controllerGeneration, controllerId = run.controllerId } = entry.data;
  const mark = markOf(entry);
  if (runnerDisposition === 'awaiting_runner_reattach') return { ...run, suspended: mark, heard: mark };
  if (controllerGeneration === undefined) return run;
  return { ...run, generation: controllerGeneration, controllerId, suspended: null, heard: mark };
}

function advanceFinalization(
  before: RunState['finalization'],
  entry: EntryOf<'run.finalized' | 'finalization.failed' | 'retry.admitted'>,
): RunState['finalization'] {
  const mark = markOf(entry);
  const next = { ...before, ...mark, reason: entry.data.reason, dueAt: null };
  switch (entry.type) {
    case 'run.finalized':
      return { ...next, phase: 'committed' };
    case 'finalization.failed': {
      const { failures, dueAt, reason } = entry.data;
      const delaysUsed = before.delaysUsed + Number(reason === 'automatic_finalization_backoff');
      return { ...next, phase: dueAt === null ? 'terminal_failure' : 'retryable_failure', failures, dueAt, delaysUsed };
    }
    case 'retry.admitted':
      return entry.data.strategy === 'finalize_result'
        ? { ...next, phase: 'pending', failures: 0, retried: mark }
        : before;
  }
}
