import { spawnSync } from 'node:child_process';
import { lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { SetupError } from '../setup-error.js';

/** Whom a PostgreSQL program runs as. `undefined` is the current user. */
export type Account = { readonly uid: number; readonly gid: number } | undefined;

const NOBODY = { uid: 65_534, gid: 65_534 };

// Distributions leave this id unassigned, so unlike `nobody` it is shared with no other service.
const UNASSIGNED = { uid: 65_521, gid: 65_521 };

const isRoot = (): boolean => process.getuid?.() === 0;

function postgresUser(): Account {
  const id = (flag: string): number => Number(spawnSync('id', [flag, 'postgres'], { encoding: 'utf8' }).stdout);
  const uid = id('-u');
  return uid > 0 ? { uid, gid: id('-g') } : undefined;
}

/** PostgreSQL refuses to run as root, and initdb needs a user that has a name. */
export function initdbAccount(): Account {
  return isRoot() ? (postgresUser() ?? NOBODY) : undefined;
}

/** The owner of a cluster that root creates. */
export function serviceAccount(): Account {
  return isRoot() ? (postgresUser() ?? UNASSIGNED) : undefined;
}

/** The server runs as the cluster's owner. One that root owns, such as a restored copy, is handed over first. */
export async function accountFor(clusterDir: string): Promise<Account> {
  const { uid, gid } = await stat(clusterDir);
  if (!isRoot()) {
    if (uid === process.getuid?.()) return undefined;
    throw new SetupError(`${clusterDir} belongs to user ${uid}. Start Runledger as that user or as root.`);
  }
  if (uid !== 0) return { uid, gid };
  const account = serviceAccount();
  await handOver(clusterDir, account);
  return account;
}

/** The folder itself changes hands last, so that an interrupted hand-over is done again. */
export async function handOver(dir: string, account: Account): Promise<void> {
  if (!account) return;
  for (const entry of await readdir(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    await (entry.isDirectory() ? handOver(path, account) : lchown(path, account.uid, account.gid));
  }
  await lchown(dir, account.uid, account.gid);
}
