import type { LoggerService } from '@nestjs/common';
import { SetupError } from '@runledger/postgres';
import { destination, levels, pino, type Logger } from 'pino';

const maxUnwrittenBytes = 1024 * 1024;

/** A database error also carries the row or statement that failed, which may hold users' content. */
export function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  return {
    type: error.name,
    code: 'code' in error ? error.code : undefined,
    message: error.message,
    stack: error.stack,
    cause: error.cause === undefined ? undefined : describeError(error.cause),
  };
}

/** Logs go to stderr. They never hold a header, a query string or a body. */
export function createLogger(): Logger {
  const level = process.env.RUNLEDGER_LOG_LEVEL || 'info';
  const known = [...Object.keys(levels.values), 'silent'];
  if (!known.includes(level)) throw new SetupError(`RUNLEDGER_LOG_LEVEL must be one of: ${known.join(', ')}.`);
  // When stderr is a file on a full disk, lines are dropped and the ledger carries on.
  const stderr = destination({ dest: 2, sync: true, maxLength: maxUnwrittenBytes }).on('error', () => undefined);
  return pino({ level, serializers: { err: describeError } }, stderr);
}

export const nestLogger = (logger: Logger): LoggerService => ({
  log: (message: unknown) => logger.debug(String(message)),
  warn: (message: unknown) => logger.warn(String(message)),
  error: (err: unknown) => {
    // The command prints this one itself, and its stack helps nobody.
    if (!(err instanceof SetupError)) logger.error({ err }, typeof err === 'string' ? err : 'Nest failed');
  },
});
