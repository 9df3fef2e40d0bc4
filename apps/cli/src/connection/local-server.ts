import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const defaultDataFolder = '.runledger';

export interface LocalServer {
  url: string;
  dataDir: string;
}

/** An empty variable counts as unset. */
export const environment = (name: string): string | undefined => process.env[name] || undefined;

const addressFile = (dataDir: string): string => join(dataDir, 'server.json');
const pointerFolder = (): string =>
  join(environment('XDG_STATE_HOME') ?? join(homedir(), '.local', 'state'), 'runledger', 'servers');

function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (error instanceof Error && 'code' in error && ['ENOENT', 'ESRCH'].includes(String(error.code))) return undefined;
    throw error;
  }
}

/** Tells a process from a later one with the same pid. Undefined for a dead one, and where there is no /proc. */
function startTicks(pid: number): string | undefined {
  const stat = readIfPresent(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields?.[0] === 'Z' ? undefined : fields?.[19];
}

/** Tells the CLI where this process serves a folder. Returns a function that takes that back. */
export function announce({ url, dataDir }: LocalServer): () => void {
  const file = addressFile(dataDir);
  const address = JSON.stringify({ url, pid: process.pid, startTicks: startTicks(process.pid) });
  writeFileSync(`${file}.${process.pid}`, `${address}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.${process.pid}`, file);
  const pointer = leavePointer(dataDir);
  return () => {
    if (readIfPresent(file)?.trim() === address) rmSync(file, { force: true });
    if (pointer !== undefined) rmSync(pointer, { force: true });
  };
}

/** A service account may have no home to write in. It loses only a convenience, and serves all the same. */
function leavePointer(dataDir: string): string | undefined {
  try {
    mkdirSync(pointerFolder(), { recursive: true, mode: 0o700 });
    for (const pointer of pointers()) if (!isAlive(Number(pointer.split('-').at(-1)))) rmSync(pointer, { force: true });
    const pointer = join(pointerFolder(), `${Date.now()}-${process.pid}`);
    writeFileSync(pointer, dataDir, { mode: 0o600 });
    return pointer;
  } catch {
    return undefined;
  }
}

/** Newest first. */
function pointers(): string[] {
  const folder = pointerFolder();
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .sort()
    .reverse()
    .map((name) => join(folder, name));
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A killed server leaves its address behind, and another program may have that port by now. */
export function serverOf(dataDir: string): LocalServer | undefined {
  const address: unknown = JSON.parse(readIfPresent(addressFile(dataDir)) || 'null');
  if (typeof address !== 'object' || address === null || !('url' in address) || !('pid' in address)) return undefined;
  const { url, pid } = address;
  if (typeof url !== 'string' || typeof pid !== 'number' || !isAlive(pid)) return undefined;
  return 'startTicks' in address && address.startTicks !== startTicks(pid) ? undefined : { url, dataDir };
}

/** The user's own data folder in this directory or above. Another user's could point anywhere. */
export function nearestDataDir(directory: string): string | undefined {
  const dataDir = resolve(directory, defaultDataFolder);
  const found = statSync(dataDir, { throwIfNoEntry: false });
  if (found?.isDirectory() && found.uid === (process.getuid?.() ?? found.uid)) return dataDir;
  return dirname(directory) === directory ? undefined : nearestDataDir(dirname(directory));
}

export function newestServer(): LocalServer | undefined {
  for (const pointer of pointers()) {
    const dataDir = readIfPresent(pointer);
    const server = dataDir ? serverOf(dataDir) : undefined;
    if (server) return server;
  }
  return undefined;
}
