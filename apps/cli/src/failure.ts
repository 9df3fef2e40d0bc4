import { CommanderError } from '@commander-js/extra-typings';
import { RunledgerError } from '@runledger/client';
import { print, warn } from './terminal/output.js';

/** What a failure prints under --json: the server's problem document, or the same fields from the CLI itself. */
export interface Problem extends Record<string, unknown> {
  code: string;
  detail: string;
}

/** A refusal or a failed check. Its message is all that the user needs. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly facts: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** Undefined for a bug, which should be seen with its stack. */
export function problemOf(error: unknown): Problem | undefined {
  if (error instanceof Failure) return { ...error.facts, code: error.code, detail: error.message };
  if (error instanceof RunledgerError) return error.problem;
  if (error instanceof Error && 'syscall' in error) return { code: 'system_error', detail: error.message };
  return undefined;
}

export const describeProblem = ({ code, detail }: Problem): string => `error: ${detail} (${code})`;

/** Returns the exit status. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const isSetup = error instanceof Error && error.name === 'SetupError';
  const problem = isSetup ? { code: 'setup_failed', detail: error.message } : problemOf(error);
  if (!problem) throw error;
  print(problem, () => []);
  warn(...(isSetup ? `error: ${problem.detail}`.split('\n') : [describeProblem(problem)]));
  if (problem.code === 'server_unreachable') warn('Is the server running? Check RUNLEDGER_URL, if you have set it.');
  return 1;
}
