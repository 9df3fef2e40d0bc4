import type { Author, BodyOf, FactData, FactType, Status } from '@runledger/protocol';
import type { Observation } from './observation.js';

/** An `Idempotency-Key`, or a message's `clientRequestId`. */
interface Keyed {
  key?: string;
}

export interface NewTask {
  assignee: string | null;
  workspace: string | null;
  parent: string | null;
  blockedBy: string[];
  criteria: string[];
}

export type PersonCommand =
  | { type: 'task.created'; data: Keyed & NewTask }
  | { type: 'task.edited'; data: Keyed & { status?: Status; assignee?: string | null; blockedBy?: string[] } }
  | { type: 'task.message_sent'; data: Keyed }
  | { type: 'task.request_answered'; data: Keyed & { requestId: string; hasAnswer: boolean; approved?: boolean } }
  | { type: 'task.retry_requested'; data: Keyed & { observedRunId: string } }
  | { type: 'task.stop_requested'; data: Keyed }
  | { type: 'task.paused'; data: Keyed }
  | { type: 'task.resumed'; data: Keyed }
  | { type: 'task.released'; data: Keyed }
  | { type: 'run.stop_attested'; runId: string; data: Keyed };

export type ControllerFact =
  | { [Type in FactType]: { type: Type; runId: string; data: FactData<Type> & { generation: number } } }[FactType]
  | { type: 'run.heartbeat'; runId: string; data: { generation: number } };

export interface RunnerEvent {
  /** The log keeps the runner's own event type. Whatever that is, the rules see only this one. */
  type: 'runner.event';
  runId: string;
  /** The attempt that the event's source was bound in. */
  attempt: number;
  data: Observation;
}

/** Written by a task that takes over a workspace, so that the claim it passes over can never be used. */
export interface ClaimVoided {
  type: 'workspace.claim_voided';
  data: { claim: number };
}

/** Written by a restore. The backup may lack work that was done, so nothing starts until a person has looked. */
export interface Held {
  type: 'task.held';
  data: object;
}

export type Claim = Required<BodyOf<'startRun'>>;

/** A command that is recorded as it came, ahead of the decisions that it leads to. */
export type Fact = { author: Author } & (PersonCommand | ControllerFact | RunnerEvent | ClaimVoided | Held);

/** The other commands leave only decisions. */
export type Command = Fact | ({ author: Author } & ({ type: 'run.claimed'; data: Claim } | { type: 'timer.fired' }));

export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

export const ledgerAuthor: Author = { kind: 'ledger', id: 'ledger' };

/** Lets the ledger record whatever time and other streams have made true. Sending it twice changes nothing. */
export const tick: Command = { type: 'timer.fired', author: ledgerAuthor };
