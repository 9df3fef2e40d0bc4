import { spawn } from 'node:child_process';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { createPool } from '../pool.js';
import { SetupError } from '../setup-error.js';
import { PID_FILE, type PidFile, parsePidFile, readPidFile } from './pid-file.js';
import { type Cluster, pathSeenByPrograms, type Program, runProgram } from './program.js';
import { FIXED_SETTINGS, SOCKET_DIR, SOCKET_FILE } from './settings.js';
import { clusterName, takeOver } from './takeover.js';

// Recovery after a crash may have to replay max_wal_size of log.
const READY_TIMEOUT_MS = 600_000;
const READY_POLL_MS = 20;
const FAST_SHUTDOWN_TIMEOUT_MS = 60_000;

/** Starts the server, and resolves once it is ready and `config` is known to lead to it. */
export async function startServer(cluster: Cluster, config: pg.PoolConfig): Promise<Program> {
  const settings = {
    ...FIXED_SETTINGS,
    data_directory: pathSeenByPrograms(cluster),
    cluster_name: await clusterName(cluster.dir),
  };
  const args = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const lock = await takeOver(cluster.dir);
  const server = await runProgram(cluster, lock, 'postgres', args).finally(() => lock.close());
  stopWithThisProcess(server);
  try {
    await checkIdentity(cluster, server, await waitUntilReady(cluster, server), config);
    return server;
  } catch (error) {
    await stopServer(server);
    throw error;
  }
}

/** A fast shutdown, or failing that an immediate one. Neither loses a commit. */
export async function stopServer({ child, ended }: Program): Promise<void> {
  child.kill('SIGINT');
  const escalation = setTimeout(() => child.kill('SIGQUIT'), FAST_SHUTDOWN_TIMEOUT_MS);
  await ended;
  clearTimeout(escalation);
}

// The watchdog's input closes when this process ends, even by `kill -9`.
function stopWithThisProcess({ child, ended }: Program): void {
  const watchdog = spawn('/bin/sh', ['-c', 'read _; kill -INT "$1"', 'runledger-watchdog', String(child.pid)], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without a watchdog the server is at worst left running, and the next start stops it.
  watchdog.on('error', () => undefined);
  void ended.then(() => watchdog.kill('SIGKILL'));
}

async function waitUntilReady(cluster: Cluster, server: Program): Promise<PidFile> {
  const deadline = performance.now() + READY_TIMEOUT_MS;
  while (server.child.exitCode === null && server.child.signalCode === null && performance.now() < deadline) {
    const recorded = await readPidFile(cluster.dir);
    if (recorded?.ready) return recorded;
    await sleep(READY_POLL_MS);
  }
  throw new SetupError(
    `PostgreSQL did not start. Put right what ${cluster.logFile} reports:\n${await server.output()}`,
  );
}

async function checkIdentity(
  cluster: Cluster,
  server: Program,
  recorded: PidFile,
  config: pg.PoolConfig,
): Promise<void> {
  const isOurs = ({ pid, dataDir, socketDir }: PidFile): boolean =>
    pid === server.child.pid && dataDir === pathSeenByPrograms(cluster) && socketDir === SOCKET_DIR;
  // lstat, because a link could lead to another server's socket.
  const socket = await lstat(join(cluster.dir, SOCKET_FILE));
  if (isOurs(recorded) && socket.isSocket() && isOurs(await pidFileOfServerAt(config))) return;
  throw new SetupError(`The PostgreSQL in ${cluster.dir} is not the one Runledger started. Stop it, then start again.`);
}

async function pidFileOfServerAt(config: pg.PoolConfig): Promise<PidFile> {
  const pool = createPool(config, () => undefined);
  try {
    const { rows } = await pool.query<{ text: string }>('SELECT pg_read_file($1) AS text', [PID_FILE]);
    return parsePidFile(rows[0]?.text ?? '');
  } finally {
    await pool.end();
  }
}
