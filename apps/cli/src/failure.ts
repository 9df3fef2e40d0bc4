import { CommanderError } from '@commander-js/extra-typings';
import { warn } from './terminal/output.js';

/** A refusal or a failed check. Its message is all that the user needs. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Failure || (error instanceof Error && error.name === 'SetupError')) {
    warn(...error.message.split('\n'));
    return 1;
  }
  throw error;
}
