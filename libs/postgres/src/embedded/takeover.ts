import { spawnSync } from 'node:child_process';
import { type FileHandle, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../error-code.js';
import { SetupError } from '../setup-error.js';
import { lockFolder } from './lock.js';
import { PID_FILE, readPidFile } from './pid-file.js';
import { SOCKET_DIR, SOCKET_FILE } from './settings.js';

const ATTEMPTS = 120;
const ATTEMPT_WAIT_MS = 1000;

/** Appears in the server's command line, where it tells this cluster's server from any other owner of a pid. */
export async function clusterName(dir: string): Promise<string> {
  const { dev, ino } = await stat(dir, { bigint: true });
  return `runledger-${dev}-${ino}-db`;
}

/**
 * Waits until every process of an earlier server is gone, clears what it left, and gives the cluster's lock. The
 * caller holds the data folder's lock, so a server that Runledger started here has no owner any more.
 */
export async function takeOver(dir: string): Promise<FileHandle> {
  await refuseServerStartedByHand(dir);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    await stopOrphan(dir);
    const lock = await lockFolder(dir, ATTEMPT_WAIT_MS);
    if (!lock) continue;
    // PostgreSQL would take any living process with the recorded pid, even a zombie, for a running server.
    for (const file of [PID_FILE, `${SOCKET_FILE}.lock`, SOCKET_FILE]) await rm(join(dir, file), { force: true });
    return lock;
  }
  throw new SetupError(`An earlier PostgreSQL is still using ${dir}. End its processes, then start again.`);
}

// Such a server does not hold the lock. Its pid file lacks our socket folder.
async function refuseServerStartedByHand(dir: string): Promise<void> {
  const recorded = await readPidFile(dir);
  if (!recorded || recorded.socketDir === SOCKET_DIR) return;
  // A server in single-user mode records its pid negated.
  const pid = Math.abs(recorded.pid);
  if (!/(^|\/)(postgres|postmaster)(\s|$)/.test(await commandLineOf(pid))) return;
  throw new SetupError(`A PostgreSQL that Runledger did not start (pid ${pid}) is using ${dir}. Stop it first.`);
}

async function stopOrphan(dir: string): Promise<void> {
  const recorded = await readPidFile(dir);
  if (!recorded || !(await commandLineOf(recorded.pid)).includes(await clusterName(dir))) return;
  try {
    process.kill(recorded.pid, 'SIGINT');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}

/** Empty when there is no such process. */
async function commandLineOf(pid: number): Promise<string> {
  if (process.platform !== 'linux') {
    return spawnSync('/bin/ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
  }
  return (await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')).replaceAll('\0', ' ');
}
