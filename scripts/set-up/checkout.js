import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '../..');
export const cli = join(root, 'dist/apps/cli/src/main.js');

/** The text of a file in the checkout, or `undefined` if there is none. */
export function read(path) {
  const file = join(root, path);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}

/** Runs a step of set-up. Its output goes to stderr, since stdout belongs to the program that comes after. */
export function run(command, args, env = {}) {
  return spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], env: { ...process.env, ...env } });
}

export function runOrExit(command, args) {
  const { status, error } = run(command, args);
  if (status !== 0) fail(`Set-up stopped: \`${command} ${args.join(' ')}\` failed. ${error?.message ?? ''}`.trim());
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}
