import { type FileHandle, mkdir, realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type pg from 'pg';
import { errorCode } from '../error-code.js';
import { SetupError } from '../setup-error.js';
import { openCluster } from './create.js';
import { lockFolder } from './lock.js';
import { startServer } from './server.js';
import { DATABASE, PORT, SOCKET_FILE, SUPERUSER } from './settings.js';
import { type Supervisor, supervise } from './supervise.js';

// A process that was killed a moment ago may not have let go yet.
const LOCK_WAIT_MS = 1000;
const SOCKET_PATH_MAX_BYTES = 103;
const FOLDER_ERRORS = new Set(['EACCES', 'EPERM', 'EROFS', 'ENOTDIR', 'EEXIST', 'ENOSPC', 'ENAMETOOLONG']);

export interface EmbeddedPostgres extends Supervisor {
  /** Stays valid across restarts of the server. */
  readonly config: pg.PoolConfig;
}

/** Starts the private cluster in `dataDir`, creating both if need be, and holds the folder until `stop`. */
export async function startEmbedded(dataDir: string): Promise<EmbeddedPostgres> {
  if (process.platform === 'win32') {
    throw new SetupError('The embedded PostgreSQL does not run on Windows. Use WSL, or set DATABASE_URL.');
  }
  let lock: FileHandle | undefined;
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    lock = await lockFolder(dataDir, LOCK_WAIT_MS);
    if (lock) return await startLocked(await realpath(dataDir), lock);
    throw new SetupError(`Another Runledger is already using ${dataDir}. Stop it, or choose another data folder.`);
  } catch (error) {
    await lock?.close();
    if (!FOLDER_ERRORS.has(errorCode(error) ?? '')) throw error;
    const message = `Cannot use ${dataDir} as the data folder (${String(error)}). Choose a folder you can write to.`;
    throw new SetupError(message, { cause: error });
  }
}

async function startLocked(dataDir: string, lock: FileHandle): Promise<EmbeddedPostgres> {
  // PostgreSQL records the path in a file of one value to a line.
  if (dataDir.includes('\n')) throw new SetupError("The data folder's path holds a line break. Choose another.");
  const cluster = await openCluster(dataDir);
  // Each of these is spelt out so that the user's PG* variables cannot lead elsewhere.
  const config = {
    host: await socketFolder(cluster.dir, lock),
    port: PORT,
    user: SUPERUSER,
    database: DATABASE,
    ssl: false,
    options: '-c client_encoding=UTF8',
  };
  const start = (): ReturnType<typeof startServer> => startServer(cluster, config);
  const supervisor = supervise(await start(), start);
  return {
    config,
    exited: supervisor.exited,
    async stop() {
      await supervisor.stop();
      await lock.close();
    },
  };
}

/** A socket's path is limited in length, so a deep folder is reached through the open data folder. */
async function socketFolder(clusterDir: string, dataFolder: FileHandle): Promise<string> {
  if (Buffer.byteLength(join(clusterDir, SOCKET_FILE)) <= SOCKET_PATH_MAX_BYTES) return clusterDir;
  if (process.platform === 'linux')
    return `${await realpath('/proc/self')}/fd/${dataFolder.fd}/${basename(clusterDir)}`;
  throw new SetupError(`${clusterDir} is too long a path for a Unix socket. Choose a data folder with a shorter path.`);
}
