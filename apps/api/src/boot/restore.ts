import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import {
  appendTo,
  backupStream,
  copyRecords,
  holdOpenTasks,
  KeyFolder,
  refuseUnfinishedRestore,
  whileRestoring,
  type Chunks,
  type Opening,
} from '@runledger/audit';
import { ledgerAuthor } from '@runledger/domain';
import { Ledger } from '@runledger/ledger';
import { startPosition, type Log } from '@runledger/log';
import { createPool, SetupError, startEmbedded } from '@runledger/postgres';
import { Webhooks } from '@runledger/webhooks';
import type pg from 'pg';
import { secretFile } from './credentials.js';
import { openLogToRestore } from './folder-log.js';
import { readSettings, type ServeOptions } from './settings.js';

export interface RestoreOptions extends Pick<ServeOptions, 'dataDir' | 'databaseUrl' | 'eventStore'> {
  opening: Opening;
  chunks: Chunks;
  hold: boolean;
  verified: boolean;
  onProgress: (records: number) => void;
}

export interface Restored {
  records: number;
  held: number;
  keys: string[];
  webhooks: number;
  /** Where the folder's last checkpoint was moved to, if it had one. */
  lastCheckpoint: string | null;
}

/** Writes a whole log's bundle into an empty store, with no server running on it. */
export async function restore(options: RestoreOptions): Promise<Restored> {
  const { dataDir, databaseUrl, eventStore, opening } = options;
  await readSettings({ ...options, host: 'localhost', port: 0 });
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const embedded = databaseUrl === undefined ? await startEmbedded(dataDir) : undefined;
  // A statement that needed the lost connection fails, and says so.
  const pool = createPool(embedded?.config ?? { connectionString: databaseUrl }, () => undefined);
  let log: Log | undefined;
  try {
    const empty = (log = await openLogToRestore(pool, dataDir, eventStore, opening.log));
    const isResumed = await refuseUnfinishedRestore(pool, opening.exportedAt);
    if (!isResumed && (await log.lastPosition()) !== startPosition)
      throw new SetupError(
        'This log is not empty. Restore with a new data folder, and a new database if you name one.',
      );
    return await whileRestoring(pool, opening.exportedAt, () => fill(empty, pool, options));
  } finally {
    await log?.close();
    await pool.end();
    await embedded?.stop();
  }
}

async function fill(log: Log, pool: pg.Pool, options: RestoreOptions): Promise<Restored> {
  const { dataDir, opening, hold, verified } = options;
  const { records, secrets = { keys: {}, webhooks: [] } } = await copyRecords(log, options.chunks, options.onProgress);
  // A key that the folder has already is at least as new as the backup's, and stays.
  for (const [name, key] of Object.entries(secrets.keys)) await secretFile(join(dataDir, name), () => key);

  await secretFile(join(dataDir, 'log.id'), () => `${log.id}\n`);

  const ledger = await Ledger.open(log);
  try {
    const data = { exportedAt: opening.exportedAt, records, held: hold, verified };
    await appendTo(ledger, backupStream, { type: 'log.restored', author: ledgerAuthor, data });
    const held = hold ? await holdOpenTasks(ledger) : 0;
    const webhooks = await Webhooks.open(ledger, pool);
    for (const webhook of secrets.webhooks) await webhooks.begin(webhook);
    const lastCheckpoint = await new KeyFolder(ledger, dataDir).setSignedAside();
    return { records, held, keys: Object.keys(secrets.keys), webhooks: secrets.webhooks.length, lastCheckpoint };
  } finally {
    await ledger.close();
  }
}
