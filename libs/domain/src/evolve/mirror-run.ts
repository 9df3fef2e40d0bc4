import type { Reason } from '@runledger/protocol';
import type { EntryOf, MirrorEntry, RunEntry } from '../records/entry.js';
import type { Finalization, RunState } from '../state/run.js';
import { newestRun, type TaskState } from '../state/task.js';
import { markOf, type Mark } from '../verdict.js';
import { observe } from './observation.js';
import { noteWork, requestProcess } from './process.js';
import { startRun } from './run.js';

type Seen = EntryOf<'mirror.run_seen'>;
type Coordinator = EntryOf<'mirror.coordinator_seen'>;

const finalizations: Record<
  NonNullable<Coordinator['data']['finalization']>,
  [Finalization['phase'], Reason | null]
> = {
  pending: ['pending', null],
  retried: ['pending', 'exhausted_finalization_retry'],
  retryable_failure: ['retryable_failure', 'finalization_retry_scheduled'],
  exhausted: ['terminal_failure', 'native_finalization_retry_exhausted'],
  workspace_exhausted: ['terminal_failure', 'native_workspace_sync_out_retry_exhausted'],
  committed: ['committed', null],
};

export function evolveMirroredRun(
  task: TaskState,
  run: RunState | undefined,
  entry: Extract<MirrorEntry, { runId: string }> | RunEntry,
): RunState {
  if (entry.type === 'mirror.run_created') return create(task, entry);
  if (!run) throw new Error(`Revision ${entry.revision} of task ${task.id} belongs to a run that never started.`);
  const mark = markOf(entry);
  switch (entry.type) {
    case 'runner.event':
      // An event shows that a run which was waiting when it was last seen has begun.
      return observe(task, run.nextAttempt ? { ...run, state: 'running', nextAttempt: null } : run, entry);
    case 'mirror.logged':
      return show(run, entry.data.shows, mark);
    case 'mirror.result_saved':
      return { ...show(run, 'work', mark), result: entry.data.claim ? { ...mark, ...entry.data.claim } : run.result };
    case 'mirror.run_seen':
      return seeState(seeEvidence(run, entry), entry);
    case 'mirror.coordinator_seen':
      return seeCoordinator(run, entry);
    default:
      return run;
  }
}

function create(task: TaskState, entry: EntryOf<'mirror.run_created'>): RunState {
  const { agent, mode } = entry.data;
  const unbound = { controllerId: '', sessionId: '', sourceInstanceId: '' };
  const toolContract = newestRun(task)?.claim.toolContract ?? null;
  const claim = { id: entry.runId, agent, mode, placement: 'local', finalizer: 'ledger', toolContract } as const;
  const resume = { runId: null, usable: false, reason: 'no_prior_run', skipped: [], evidence: [] };
  const start = { claim: { ...claim, ...unbound }, attempt: 1, generation: 1, resume, directReply: false };
  const run = startRun(
    task,
    entry.runId,
    { ...start, stopBasis: null, automatic: false, workspaceClaim: null },
    markOf(entry),
  );
  return { ...run, bindings: [], mirrored: { attempts: 1, abandoned: null, unseen: markOf(entry) } };
}

/** The other system checked the stop against its own record of the process, so the ids are not compared again. */
function show(run: RunState, shows: EntryOf<'mirror.logged'>['data']['shows'], mark: Mark): RunState {
  if (shows === 'process') return requestProcess(run, mark);
  if (shows === 'work') return { ...noteWork(run, mark), firstRunnerEvent: run.firstRunnerEvent ?? mark };
  if (shows === null) return run;
  const stopped = { ...mark, host: '', processPid: null, processGroupId: null };
  return { ...run, firstProcess: run.firstProcess ?? mark, process: { ...run.process, stopped } };
}

function seeProcess(run: RunState, { data: { process, providerWorkStarted } }: Seen, mark: Mark): RunState {
  if (run.process.stopped) return run;
  if (process === 'exited') return show(run, 'stop', mark);
  if (run.process.requested) return run;
  if (process === 'named') return show(run, 'process', mark);
  // With no record of a process, only the word that no work began shows that there was none.
  const ruledOut = process === null && providerWorkStarted === false && run.process.worked === null;
  return ruledOut ? run : { ...run, process: { ...run.process, requested: mark } };
}

function seeEvidence(before: RunState, entry: Seen): RunState {
  const { agent, mode, toolContract, checkpoint, providerWorkStarted: value, billed, ...seen } = entry.data;
  const mark = markOf(entry);
  const run = seen.state === 'running' || seen.state === 'retry_scheduled' ? before : seeProcess(before, entry, mark);
  return {
    ...run,
    claim: { ...run.claim, agent, mode, toolContract: toolContract ?? run.claim.toolContract },
    checkpoint: checkpoint && { ...mark, ...checkpoint },
    firstOwnCheckpoint: run.firstOwnCheckpoint ?? (checkpoint?.cursor == null ? null : mark),
    controllerCheckpoint: seen.controllerCheckpoint ? mark : null,
    providerWorkStarted: value === null ? null : { ...mark, value },
    usage: billed ? [{ day: entry.at.slice(0, 'yyyy-mm-dd'.length), ...billed }] : run.usage,
    mirrored: { attempts: seen.attempts, abandoned: seen.abandoned ? mark : null, unseen: seen.unseen ? mark : null },
  };
}

function seeState(run: RunState, entry: Seen): RunState {
  const { state, failure, dueAt, finalizes } = entry.data;
  const mark = markOf(entry);
  if (state === 'running') return { ...run, state, failure, ended: null, nextAttempt: null };
  if (state === 'retry_scheduled') {
    const nextAttempt = { ...mark, dueAt: dueAt ?? entry.at, reason: 'mirror_queued', code: '' } as const;
    return { ...run, state, failure, ended: null, nextAttempt };
  }
  const finalization = finalizes ? run.finalization : { ...run.finalization, ...mark, phase: 'committed' as const };
  const ended = run.state === state ? run.ended : mark;
  return { ...run, state, failure, ended, nextAttempt: null, finalization };
}

function seeCoordinator(before: RunState, entry: Coordinator): RunState {
  const { released, finalization, failures, dueAt } = entry.data;
  const mark = markOf(entry);
  const run = { ...before, released: released ? mark : null };
  if (finalization === null) return run;
  const [phase, reason] = finalizations[finalization];
  const retried = finalization === 'retried' ? mark : null;
  return { ...run, finalization: { ...mark, phase, reason, failures, delaysUsed: 0, dueAt, retried } };
}
