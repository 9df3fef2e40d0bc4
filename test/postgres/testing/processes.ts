import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { afterEach, it } from '@jest/globals';
import pg from 'pg';

export const isRoot = process.getuid() === 0;
export const itAsRoot = isRoot ? it : it.skip;
export const itOnLinux = process.platform === 'linux' ? it : it.skip;
export const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export const afterTest = (cleanUp) => cleanUps.push(cleanUp);

/** A private (0700) folder that is removed after the test. */
export function temporaryFolder(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'runledger-')));
  afterTest(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** Starts a process in a group of its own, and reads its output as lines of JSON. */
export function launch(command: string, args: string[], options = {}) {
  const child = spawn(command, args, { detached: true, stdio: ['pipe', 'pipe', 'inherit'], ...options });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  afterTest(stop);
  return { child, pid: child.pid, exited, stop, next: async () => JSON.parse((await lines.next()).value) };
}

export function launchProgram(file: string, args: string[], env = {}) {
  const nodeArgs = ['--import', pathOf('../../support/typescript/register.js'), pathOf(file), ...args];
  return launch(process.execPath, nodeArgs, { env: { ...process.env, ...env } });
}

export function launchHost(dataDir: string, { env = {}, uid = '' } = {}) {
  return launchProgram('host.ts', [dataDir, uid], env);
}

export async function startHost(dataDir: string, options = {}) {
  const host = launchHost(dataDir, options);
  const { config, refused } = await host.next();
  if (refused) throw new Error(refused);
  return { ...host, config, query: (text: string, values = []) => query(config, text, values) };
}

export async function refusalOf(dataDir: string, options = {}): Promise<string> {
  return (await launchHost(dataDir, options).next()).refused;
}

export async function query(config, text: string, values = []) {
  const client = new pg.Client(config);
  client.on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export const pidFileOf = (dataDir: string) => join(dataDir, 'postgres/postmaster.pid');
export const postmasterOf = (dataDir: string) => parseInt(readFileSync(pidFileOf(dataDir), 'utf8'));
export const isShutDown = (dataDir: string) => !existsSync(pidFileOf(dataDir));

export function childrenOf(pid: number): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}

/** One that has ended since it was listed is passed over. */
export function signalAll(pids: number[], signal: NodeJS.Signals) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

/** Freezes them all first, so that none reacts to the death of another. */
export function killTogether(pids: number[]) {
  signalAll(pids, 'SIGSTOP');
  signalAll(pids, 'SIGKILL');
}

/** Resolves to the first truthy result of `attempt`. */
export async function eventually(attempt) {
  for (let tries = 0; tries < 1500; tries++) {
    const result = await Promise.resolve()
      .then(attempt)
      .catch(() => undefined);
    if (result) return result;
    await sleep(20);
  }
  throw new Error(`Never came true: ${attempt}`);
}
