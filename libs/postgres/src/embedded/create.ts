import { existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SetupError } from '../setup-error.js';
import { accountFor, handOver, initdbAccount, serviceAccount } from './account.js';
import { requireBinaries } from './binaries.js';
import { lockFolder } from './lock.js';
import { type Cluster, runProgram } from './program.js';
import { SUPERUSER, TUNING } from './settings.js';

const EARLIER_INITDB_WAIT_MS = 120_000;

const INITDB_ARGUMENTS = [
  `--username=${SUPERUSER}`,
  '--encoding=UTF8',
  '--locale=C',
  '--data-checksums',
  '--auth-local=trust',
  '--auth-host=reject',
  '--no-instructions',
];

/** The data folder's cluster, created if there is none. The caller holds the data folder's lock. */
export async function openCluster(dataDir: string): Promise<Cluster> {
  const dir = join(dataDir, 'postgres');
  const logFile = join(dataDir, 'postgres.log');
  if (!existsSync(dir)) await createCluster(dir, logFile);
  if (!(await readdir(dir)).includes('PG_VERSION')) {
    throw new SetupError(
      `${dir} is not a PostgreSQL cluster. Restore it from a backup, or move it away to start afresh.`,
    );
  }
  const account = await accountFor(dir);
  const major = Number(await readFile(join(dir, 'PG_VERSION'), 'utf8'));
  return { dir, logFile, account, binDir: requireBinaries(major, account) };
}

// The cluster gets its name only when it is complete, so an interrupted first start leaves just a draft.
async function createCluster(dir: string, logFile: string): Promise<void> {
  const draft = { dir: `${dir}.new`, logFile, account: initdbAccount(), binDir: requireBinaries() };
  await mkdir(draft.dir, { recursive: true, mode: 0o700 });
  const lock = await lockFolder(draft.dir, EARLIER_INITDB_WAIT_MS);
  if (!lock) throw new SetupError(`An earlier initdb is still working in ${draft.dir}. End it, then start again.`);
  try {
    await runInitdb(draft, lock);
  } finally {
    await lock.close();
  }
  await handOver(draft.dir, serviceAccount());
  await changeDurably(join(draft.dir, 'postgresql.conf'), 'a', (file) => file.appendFile(TUNING));
  await changeDurably(dirname(dir), 'r', () => rename(draft.dir, dir));
}

async function runInitdb(draft: Cluster, lock: FileHandle): Promise<void> {
  for (const entry of await readdir(draft.dir)) await rm(join(draft.dir, entry), { recursive: true });
  await handOver(draft.dir, draft.account);
  const initdb = await runProgram(draft, lock, 'initdb', INITDB_ARGUMENTS);
  if (await initdb.ended) return;
  throw new SetupError(
    `PostgreSQL could not create a cluster in ${draft.dir}. Put this right, or set DATABASE_URL:\n${await initdb.output()}`,
  );
}

async function changeDurably(path: string, flags: string, change: (file: FileHandle) => Promise<void>): Promise<void> {
  const file = await open(path, flags);
  try {
    await change(file);
    await file.sync();
  } finally {
    await file.close();
  }
}
