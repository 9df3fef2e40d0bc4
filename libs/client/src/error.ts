import type { Problem } from '@runledger/protocol';

/** Every failure of the SDK. One that never reached the ledger has a problem document too, with status 0. */
export class RunledgerError extends Error {
  override readonly name = 'RunledgerError';
  readonly code: string;
  readonly status: number;

  constructor(
    readonly problem: Problem,
    options?: ErrorOptions,
  ) {
    super(problem.detail, options);
    this.code = problem.code;
    this.status = problem.status;
  }

  /** The request was turned down for good, and changed nothing. After any other failure its outcome is unknown. */
  get refused(): boolean {
    if (this.status === 0) return this.code !== 'server_unreachable';
    return this.status >= 400 && this.status < 500 && this.status !== 408 && this.status !== 429;
  }
}

export function localError(code: string, detail: string, cause?: unknown): RunledgerError {
  return new RunledgerError({ type: 'about:blank', title: code, status: 0, code, detail }, { cause });
}

export const isRefusal = (error: unknown): error is RunledgerError => error instanceof RunledgerError && error.refused;
