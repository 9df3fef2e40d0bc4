import type { Checkpoint, FactData, Reason, RunView, StopBasis, Usage } from '@runledger/protocol';
import type { Claim } from '../records/command.js';
import type { Start } from '../records/decision.js';
import type { Call, ResultClaim } from '../records/observation.js';
import type { Time } from '../time.js';
import { isAfter, type Mark } from '../verdict.js';
import type { Debt, Input } from './owed.js';

/** What is known of the processes of the current attempt. */
export interface Process {
  requested: Mark | null;
  identity: (Mark & FactData<'native.process_identity_recorded'>) | null;
  stopped:
    (Mark & { host: string; processPid: number | null; processGroupId: number | null; stateDigest?: string }) | null;
  environmentReleased: Mark | null;
  attested: Mark | null;
  /** The first sign of provider work in this attempt. */
  worked: Mark | null;
}

export interface Action extends Mark, Call {
  attempt: number;
}

export interface Actions {
  /** Begun, with no receipt yet. */
  open: Action[];
  /** Set when more were open at once than are tracked. From then on an outcome is always unknown. */
  untracked: Mark | null;
  /** Calls of the tools that end a task, which alone may appear in a text-only turn. */
  completions: (Action & { receipts: number })[];
  /** The first action of any other kind. */
  firstOther: Mark | null;
}

export interface Finalization extends Mark {
  phase: RunView['finalization']['phase'];
  reason: Reason | null;
  failures: number;
  delaysUsed: number;
  dueAt: Time | null;
  /** The newest Retry that reopened it. */
  retried: Mark | null;
}

export interface UsageBucket {
  day: string;
  model: string | null;
  usage: Usage;
}

export interface RunState {
  id: string;
  /** The first claim. Its agent, mode, placement, finalizer and tool contract hold for every attempt. */
  claim: Claim;
  started: Mark;
  stopBasis: StopBasis | null;
  /** No person asked for it. */
  automatic: boolean;
  /** What starting its current attempt settled, kept so that a refused dispatch can give it back. */
  settled: Debt[];
  /** The current attempt, and the inputs that it was offered. */
  attempt: Mark & Start & { offered: Input[] };
  bindings: { attempt: number; sourceInstanceId: string; sessionId: string }[];
  nextAttempt: (Mark & { dueAt: Time; reason: Reason; code: string }) | null;
  state: RunView['state'];
  ended: Mark | null;
  failure: RunView['failure'];
  /** It was cancelled at the last gate, before any provider work. */
  undone: boolean;

  controllerId: string;
  generation: number;
  heard: Mark;
  suspended: Mark | null;
  released: Mark | null;
  stop: (Mark & { pausedBy: string | null }) | null;

  process: Process;
  firstProcess: Mark | null;
  firstRunnerEvent: Mark | null;
  /** The first checkpoint with a cursor. It shows progress even if a later checkpoint has none. */
  firstOwnCheckpoint: Mark | null;
  /** Null until a controller says. Once true it stays true. */
  providerWorkStarted: (Mark & { value: boolean }) | null;
  checkpoint: (Mark & Checkpoint) | null;
  controllerCheckpoint: Mark | null;
  providerSessionId: string | null;
  turnId: string | null;
  errorCode: string | null;
  actions: Actions;

  result: (Mark & ResultClaim) | null;
  finalization: Finalization;
  replaced: Mark | null;

  /** The newest cumulative counter of each attempt, and what the differences came to. */
  meters: { attempt: number; cumulative: Usage }[];
  usage: UsageBucket[];

  /** Set on a mirror's runs. `unseen` says that the import cannot rule out progress, and `abandoned` that a lease ran out. */
  mirrored?: { attempts: number; abandoned: Mark | null; unseen: Mark | null };
}

export const isLive = (run: RunState): boolean => run.ended === null;

export const hasFailed = (run: RunState): boolean => run.failure !== null;

export const isFinalizing = (run: RunState): boolean =>
  !isLive(run) && (run.finalization.phase === 'pending' || run.finalization.phase === 'retryable_failure');

export const isExhausted = (run: RunState): boolean => run.finalization.phase === 'terminal_failure';

/** Ownership is derived, so there is no lock to forget. */
export const ownsTask = (run: RunState): boolean => isLive(run) || isFinalizing(run);

/** A checkpoint with no cursor is a copy inherited from another run. */
export const ownCheckpoint = (run: RunState): (Mark & Checkpoint) | null =>
  run.checkpoint?.cursor == null ? null : run.checkpoint;

export const unknownAction = (run: RunState): Mark | null => run.actions.open[0] ?? run.actions.untracked;

/** The first sign that the provider may have done work for the run. */
export function providerWork(run: RunState): Mark | null {
  const { providerWorkStarted: reported, process } = run;
  // A legacy process works without a word, so only its controller can rule that out.
  const unaccounted = run.claim.mode === 'legacy' && isAfter(process.requested, reported) ? process.requested : null;
  return run.firstRunnerEvent ?? run.firstOwnCheckpoint ?? (reported?.value ? reported : unaccounted);
}

/** An event from an attempt that is over. It is kept as evidence, and settles nothing. */
export const isLate = (run: RunState, attempt: number): boolean =>
  run.state !== 'running' || attempt !== run.attempt.attempt;
