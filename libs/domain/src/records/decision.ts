import type { PresentationState, Reason, Resume, RetryStrategy, RunView, Status, StopBasis } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Time } from '../time.js';
import type { Claim, Command } from './command.js';

/** Who or what set a status. It decides what can lift a block. */
export type StatusCause = 'person' | 'failure' | 'finalization' | 'agent' | 'dependency' | 'ledger';

export type EndState = Exclude<RunView['state'], 'running' | 'retry_scheduled'>;

export type RunnerDisposition =
  | 'awaiting_runner_reattach'
  | 'awaiting_evidence'
  | 'already_finalized'
  | 'reattach_existing_runner'
  | 'resume_dead_runner'
  | 'bootstrap_incomplete'
  | 'blocked';

export interface Start {
  claim: Claim;
  attempt: number;
  generation: number;
  resume: Resume;
  directReply: boolean;
}

type Nothing = object;

export interface TaskDecisions {
  /** `code` is the failure's, when a failed run set the status. */
  'task.status_changed': { from: Status; to: Status; cause: StatusCause; code?: string };
  'task.dependencies_awaited': Nothing;
  'task.dependencies_finished': Nothing;
  'task.cycle_checked': { cycle: boolean };
  'task.stuck': { state: PresentationState; cause: string; status: Status };
  'task.unstuck': Nothing;
  'task.run_scheduled': { dueAt: Time; predecessorRunId: string; attemptsUsed: number };
  'retry.joined': { strategy: RetryStrategy };
  'retry.refused': Nothing;
}

export interface RunDecisions {
  'run.started': Start & { stopBasis: StopBasis | null; automatic: boolean; workspaceClaim: number | null };
  'run.attempt_scheduled': { dueAt: Time; attempt: number; code: string };
  'run.attempt_started': Start;
  'run.dispatch_allowed': Nothing;
  /** `restored` says that what the start had settled is owed again. */
  'run.dispatch_refused': { restored: boolean };
  'run.stop_ordered': { pausedBy: string | null };
  'run.ended': { state: EndState; failure: RunView['failure'] };
  /** A null status is kept as it was. */
  'run.finalized': { status: Status | null };
  'finalization.failed': { failures: number; dueAt: Time | null };
  'native.recovery.transition': {
    restartKind: 'graceful' | 'hot' | 'hard';
    runnerDisposition: RunnerDisposition;
    recoveryRequestId?: string | null;
    signal?: string;
    retryRunCreated?: false;
    controllerId?: string;
    controllerGeneration?: number;
    providerAttempt?: number;
    processPid?: number;
    processGroupId?: number;
    startFingerprint?: string;
  };
  /** The ids are null when the controller died before it could record any. */
  'native.local_process_stopped': { host: string; processPid: number | null; processGroupId: number | null };
  'native.stopped_text_turn_verified': {
    processPid: number | null;
    providerPid: number | null;
    providerSessionId: string;
    providerTurnId: string;
    stateDigest: string;
    completedTaskControlCallIds: string[];
  };
  'run.replacement_refused': Nothing;
  'retry.admitted': { strategy: RetryStrategy; workspaceClaim: number | null };
}

/** Everything needed to make a decision again from its own stream. */
export interface Basis {
  rules: string;
  engine: number;
  command: Command;
  context: Context;
}

export interface Grounds {
  reason: Reason;
  evidence: number[];
  basis: Basis;
}

type Tagged<Decisions, Extra> = {
  [Type in keyof Decisions]: { type: Type; data: Decisions[Type] & Extra };
}[keyof Decisions];

export type TaskDecision<Extra = Grounds> = Tagged<TaskDecisions, Extra>;
export type RunDecision<Extra = Grounds> = Tagged<RunDecisions, Extra> & { runId: string };
export type Decision<Extra = Grounds> = TaskDecision<Extra> | RunDecision<Extra>;
