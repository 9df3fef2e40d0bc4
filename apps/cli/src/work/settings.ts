import { createHash } from 'node:crypto';
import { accessSync, constants, mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve, sep } from 'node:path';
import type { Settings } from '../../../controller/src/index.js';
import type { WorkFlags } from './options.js';
import type { Connection } from '../connection/connect.js';
import { environment } from '../connection/local-server.js';
import { Failure } from '../failure.js';

export type DriverName = Settings['program']['driver'];

/** Finds now whatever would otherwise fail the first task. */
export function settingsFor(driver: DriverName, words: string[], flags: WorkFlags, connection: Connection): Settings {
  const { agent, workspaces, concurrency, finalize, permissions = 'conservative' } = flags;
  const pack = flags.pack === undefined ? undefined : existing('--pack', flags.pack, 'folder');
  const credentials =
    flags.credentials === undefined ? undefined : existing('--credentials', flags.credentials, 'file');
  const [name = '', ...args] = driver === 'command' ? words : [flags.bin ?? driver, ...words];
  const file = findProgram(name, pack);
  if (workspaces !== undefined) mkdirSync(workspaces, { recursive: true });
  const dir = existing('--dir', workspaces ?? flags.dir ?? '.', 'folder');
  if (pack !== undefined && isWithin(dir, pack))
    throw new Failure('pack_holds_workspace', `The pack ${pack} would be copied into itself. Work in another folder.`);
  return {
    server: { ...connection.server, tenant: connection.tenant },
    agent,
    program: { driver, file, args, permissions },
    stateDir: stateFolder(flags, connection),
    dir,
    separate: workspaces !== undefined,
    concurrency,
    // A copy that waited in an idle session would keep a refreshed sign-in from every other run.
    warmMs: credentials === undefined ? flags.warm * 1000 : 0,
    pack,
    credentials,
    finalize,
    takeOver: flags.takeOver === true,
  };
}

export const isWithin = (path: string, folder: string): boolean => join(path, sep).startsWith(join(folder, sep));

function existing(option: string, path: string, kind: 'file' | 'folder'): string {
  const found = statSync(path, { throwIfNoEntry: false });
  if (kind === 'file' ? found?.isFile() : found?.isDirectory()) return resolve(path);
  throw new Failure('path_invalid', `${option} must name a ${kind}, and ${resolve(path)} is not one.`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A program that comes with the pack keeps its relative path, so that the staged copy is the one that runs. */
function findProgram(name: string, pack: string | undefined): string {
  const isPath = name.includes(sep);
  if (isPath && pack !== undefined && isProgram(resolve(pack, name))) return name;
  const folders = isPath ? ['.'] : (environment('PATH') ?? '').split(delimiter);
  const found = folders.map((folder) => resolve(folder, name)).find(isProgram);
  if (found !== undefined) return found;
  throw new Failure('program_not_found', `${name} is not ${isPath ? 'a file that can be run' : 'on the PATH'}.`);
}

/** One for each agent. The default is also one for each server, so that no ledger hears of another's runs. */
function stateFolder({ state, agent }: WorkFlags, { server, tenant }: Connection): string {
  const usual = join(environment('XDG_STATE_HOME') ?? join(homedir(), '.local', 'state'), 'runledger', 'work');
  const key = JSON.stringify([agent, tenant ?? 'default', state === undefined ? server.url : null]);
  const digest = createHash('sha256').update(key).digest('hex').slice(0, 12);
  return resolve(state ?? usual, `${agent.replace(/\W+/g, '-').slice(0, 40)}-${digest}`);
}
