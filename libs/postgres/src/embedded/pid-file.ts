import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../error-code.js';

export const PID_FILE = 'postmaster.pid';

export interface PidFile {
  readonly pid: number;
  readonly dataDir: string | undefined;
  readonly socketDir: string | undefined;
  readonly ready: boolean;
}

/** PostgreSQL fills the file in as it starts, so later lines may be missing. */
export function parsePidFile(text: string): PidFile {
  const [pid, dataDir, , , socketDir, , , status] = text.split('\n');
  return { pid: Number(pid), dataDir, socketDir, ready: status?.trim() === 'ready' };
}

export async function readPidFile(clusterDir: string): Promise<PidFile | undefined> {
  try {
    return parsePidFile(await readFile(join(clusterDir, PID_FILE), 'utf8'));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
