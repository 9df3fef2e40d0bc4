import { type ChildProcess, spawn } from 'node:child_process';
import { type FileHandle, open, rename, stat } from 'node:fs/promises';
import type { Account } from './account.js';

const LOG_ROTATE_BYTES = 8 * 1024 * 1024;
const LOG_TAIL_BYTES = 2048;

/** One cluster's folder, and how to run PostgreSQL's programs on it. */
export interface Cluster {
  readonly dir: string;
  readonly binDir: string;
  readonly logFile: string;
  readonly account: Account;
}

export interface Program {
  readonly child: ChildProcess;
  /** Resolves once the process is gone, to whether it succeeded. */
  readonly ended: Promise<boolean>;
  /** The end of what it has written to the log. */
  output(): Promise<string>;
}

/**
 * The cluster's folder as its programs see it. Another account may be unable to enter the folders above it, such as
 * root's home, so it goes through the descriptor it inherits and nobody's permissions have to change.
 */
export function pathSeenByPrograms({ dir, account }: Cluster): string {
  return account && process.platform === 'linux' ? '/proc/self/fd/3' : dir;
}

/** Runs a program on the cluster. It and all its children inherit `lock`, so the lock is free only when all are gone. */
export async function runProgram(cluster: Cluster, lock: FileHandle, name: string, args: string[]): Promise<Program> {
  const log = await openLog(cluster.logFile);
  try {
    const { size } = await log.stat();
    const child = spawn(`${cluster.binDir}/${name}`, ['-D', pathSeenByPrograms(cluster), ...args], {
      ...cluster.account,
      cwd: '/',
      // Neither the api's secrets nor the user's PG* variables reach the server.
      env: { PATH: '/usr/bin:/bin', LC_ALL: 'C', TZ: 'UTC' },
      // Ctrl-C goes to the terminal's process group, and the api still needs its database while it drains.
      detached: true,
      stdio: ['ignore', log.fd, log.fd, lock.fd],
    });
    const ended = new Promise<boolean>((resolve) => {
      child.on('exit', (status) => resolve(status === 0)).on('error', () => resolve(false));
    });
    return { child, ended, output: () => readTail(cluster.logFile, size) };
  } finally {
    await log.close();
  }
}

async function openLog(file: string): Promise<FileHandle> {
  const existing = await stat(file).catch(() => undefined);
  if (existing && existing.size > LOG_ROTATE_BYTES) await rename(file, `${file}.old`);
  return open(file, 'a', 0o600);
}

async function readTail(file: string, fromByte: number): Promise<string> {
  const log = await open(file, 'r');
  try {
    const position = Math.max(fromByte, (await log.stat()).size - LOG_TAIL_BYTES);
    const { buffer, bytesRead } = await log.read(Buffer.alloc(LOG_TAIL_BYTES), { position });
    return buffer.toString('utf8', 0, bytesRead).trim();
  } finally {
    await log.close();
  }
}
