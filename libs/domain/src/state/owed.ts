import type { Reason } from '@runledger/protocol';
import type { Time } from '../time.js';
import type { Mark } from '../verdict.js';

/** One reason that a task is owed a run. */
export interface Debt extends Mark {
  cause: Reason;
  /** No person asked for it, so it counts against `task.maxAutomaticRuns`. */
  automatic: boolean;
  dueAt: Time;
  /** The provider attempts that a successor inherits. */
  attemptsUsed: number;
}

/** A message, or the answer to a request, that no run has taken yet. */
export interface Input extends Mark {
  requestId?: string;
  approved?: boolean;
}
