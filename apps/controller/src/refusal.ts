import { RunledgerError } from '@runledger/client';

/** The ledger's own no. What a proxy answers in its place is an outage, whatever the status. */
export const isRefusal = (error: unknown): error is RunledgerError =>
  error instanceof RunledgerError && error.refused && error.code !== 'unexpected_answer';

export const isRefused = (error: unknown, ...codes: string[]): boolean =>
  isRefusal(error) && codes.includes(error.code);

/** The run is another controller's now, or belongs to another ledger. */
export const isFenced = (error: unknown): boolean =>
  isRefused(error, 'stale_generation', 'unknown_generation', 'run_not_found', 'task_not_found');
