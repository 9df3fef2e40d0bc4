import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Home } from '../drivers/driver.js';
import { parseLine } from '../drivers/fields.js';
import { hasCode } from '../processes/identity.js';
import { ifPresent, replaceFile, sha256 } from '../state/files.js';

export interface ScopedCredentials {
  source: string;
  copy: string;
  /** Of both, when the copy was made. */
  digest: string;
}

/** Copies the file into `folder`, and returns the variables that lead the agent to it. */
export function scopeCredentials(
  source: string,
  folder: string,
  home: Home | undefined,
  record: (credentials: ScopedCredentials) => void,
): Record<string, string> {
  const content = readFileSync(source);
  const copy = join(folder, home?.credentials ?? basename(source));
  record({ source: realpathSync(source), copy, digest: sha256(content) });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  replaceFile(copy, content);
  if (!home) return { RUNLEDGER_CREDENTIALS: copy };

  // A provider keeps its sessions beside its sign-in, and they must outlive the copy.
  const usual = resolve(process.env[home.variable] || join(homedir(), home.folder));
  mkdirSync(join(usual, home.sessions), { recursive: true, mode: 0o700 });
  for (const name of [home.sessions, home.settings]) {
    if (existsSync(join(usual, name))) symlinkSync(join(usual, name), join(folder, name));
  }
  return { RUNLEDGER_CREDENTIALS: copy, [home.variable]: folder };
}

export type Return = 'unchanged' | 'copied_back' | 'source_changed' | 'copy_damaged' | 'source_read_only';

/** Safe to repeat: once the copy has gone back the source no longer has the old digest, so it never goes twice. */
export function returnCredentials({ source, copy, digest }: ScopedCredentials): Return {
  const outcome = copyBack(source, copy, digest);
  rmSync(copy, { force: true, recursive: true });
  return outcome;
}

function copyBack(source: string, copy: string, digest: string): Return {
  const found = lstatSync(copy, { throwIfNoEntry: false });
  if (!found) return 'unchanged';
  if (!found.isFile()) return 'copy_damaged';
  const refreshed = readFileSync(copy);
  const current = ifPresent(() => readFileSync(source));
  if (sha256(refreshed) === digest || current?.equals(refreshed)) return 'unchanged';
  if (current === undefined || sha256(current) !== digest) return 'source_changed';
  // An agent that is killed as it writes leaves half a file.
  const isJson = (content: Buffer): boolean => parseLine(content.toString().trim()) !== undefined;
  if (refreshed.length === 0 || (isJson(current) && !isJson(refreshed))) return 'copy_damaged';
  try {
    replaceFile(source, refreshed);
  } catch (error) {
    if (['EROFS', 'EACCES', 'EPERM', 'EBUSY'].some((code) => hasCode(error, code))) return 'source_read_only';
    throw error;
  }
  return 'copied_back';
}
