import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { refuseUnfinishedRestore } from '@runledger/audit';
import { type EventStoreOptions, type Log, LogUnavailableError, openLog, WrongLogError } from '@runledger/log';
import { isUnavailable, SetupError } from '@runledger/postgres';
import type pg from 'pg';
import { secretFile } from './credentials.js';

/**
 * Opens the log that the data folder has served, or ties a new folder to the log that it finds. Otherwise a forgotten
 * variable would start an empty ledger that takes the old tokens.
 */
export async function openFolderLog(pool: pg.Pool, dataDir: string, eventStore?: EventStoreOptions): Promise<Log> {
  const file = join(dataDir, 'log.id');
  const id = existsSync(file) ? (await readFile(file, 'utf8')).trim() : undefined;
  const log = await openLog(pool, eventStore, { id, mustExist: id !== undefined }).catch((error: unknown) => {
    if (!(error instanceof WrongLogError)) throw explainConnection(error);
    throw new SetupError(
      `${error.message} The data folder has served another: set DATABASE_URL and EVENTSTORE_URL as they were, ` +
        `or use a new folder. To keep the folder's keys with a different log, delete ${file}.`,
    );
  });
  try {
    await refuseUnfinishedRestore(pool);
    await secretFile(file, () => `${log.id}\n`);
    return log;
  } catch (error) {
    await log.close();
    throw error;
  }
}

/** Opens the log of a bundle, in a store that has no other. */
export async function openLogToRestore(
  pool: pg.Pool,
  dataDir: string,
  eventStore: EventStoreOptions | undefined,
  id: string,
): Promise<Log> {
  const file = join(dataDir, 'log.id');
  const remedy = 'Restore with a new data folder, and a new database if you name one.';
  if (existsSync(file) && (await readFile(file, 'utf8')).trim() !== id)
    throw new SetupError(`${dataDir} belongs to another log than the bundle. ${remedy}`);
  return openLog(pool, eventStore, { id }).catch((error: unknown) => {
    throw error instanceof WrongLogError ? new SetupError(`${error.message} ${remedy}`) : explainConnection(error);
  });
}

function explainConnection(error: unknown): unknown {
  if (error instanceof LogUnavailableError) return new SetupError(`The log cannot be opened: ${error.message}`);
  const isRefusal = error instanceof Error && (isUnavailable(error) || 'code' in error);
  return isRefusal ? new SetupError(`The database cannot be opened: ${error.message}. Check DATABASE_URL.`) : error;
}
