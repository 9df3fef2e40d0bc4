import type { RequestKind, RunResult, RunTerminal, Usage } from '@runledger/protocol';

/** What the rules need of an agent's structured result. */
export interface ResultClaim {
  disposition: RunResult['reportedWorkDisposition'];
  objectiveSatisfied: boolean;
  satisfiedCriteria: string[];
  failedChecks: number;
  blockingWork: number;
  attentionRequests: number;
  humanAttentionRequests: number;
  blockerOwner: NonNullable<RunResult['blocker']>['owner']['kind'] | null;
  continuation: NonNullable<RunResult['continuation']>['kind'] | null;
}

/** One call can be logged on several channels under one id, and each channel gives its own receipt. */
export interface Call {
  channel: string;
  id: string;
  tool: string;
}

/** The `data` of a runner's event: all that the rules ever see of it. */
export type Observation =
  /** It says nothing, except that the runner spoke. */
  | { signal: 'output' }
  | { signal: 'attached' }
  | { signal: 'session'; providerSessionId: string }
  | { signal: 'turn_started'; turnId: string | null }
  | { signal: 'error'; code: string }
  | { signal: 'invalid_authority' }
  | ({ signal: 'action_started' } & Call)
  | ({ signal: 'action_receipted' } & Call)
  /** An effect that is reported only once it has happened. */
  | { signal: 'effect' }
  | { signal: 'request_opened'; requestId: string; kind: RequestKind }
  | { signal: 'request_closed'; requestId: string; resolved: boolean }
  | { signal: 'usage'; model: string | null; cumulative: Usage; runDelta: Usage | null }
  | { signal: 'usage_baseline'; cumulative: Usage }
  | ({ signal: 'result' } & ResultClaim)
  | { signal: 'terminal'; state: RunTerminal['runTerminalState'] };
