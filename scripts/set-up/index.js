// Runs before anything is installed, so nothing in this folder may import a package.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root, run } from './checkout.js';
import { dependenciesAreCurrent } from './dependencies.js';
import { buildIsCurrent } from './fingerprint.js';
import { postgresIsInstalled } from './postgres.js';

/** Installs and builds whatever is missing, or exits saying why it could not. */
export async function setUp({ postgres }) {
  if (dependenciesAreCurrent() && buildIsCurrent() && (!postgres || (await postgresIsInstalled()))) return;
  const args = [join(root, 'scripts/prepare.js'), ...(postgres ? ['--postgres'] : [])];
  // Two commands typed in a fresh clone take turns, where the system has flock.
  const locked = run('flock', ['-o', import.meta.dirname, process.execPath, ...args]);
  const { status } = locked.error ? run(process.execPath, args) : locked;
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs a program in this process, so that signals reach it and its exit status is ours. */
export async function become(program, args) {
  process.argv = [process.execPath, program, ...args];
  await import(pathToFileURL(program).href);
}
