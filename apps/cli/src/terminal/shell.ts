import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** One word of a POSIX shell's command line. */
export function quote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

const script = fileURLToPath(new URL('../main.js', import.meta.url));
export const packageRoot = resolve(script, '../../../../..');

/** Where the user typed the command. `npm start` changes the working directory, and keeps the old one here. */
export const userDirectory = (): string =>
  (process.env.npm_lifecycle_event === 'start' ? process.env.INIT_CWD : undefined) ?? process.cwd();

/** The words that run this program from the user's own shell, which lacks the folders that npm adds to PATH. */
export function invocation(): string {
  const installed = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .map((folder) => join(folder, 'runledger'))
    .find((file) => existsSync(file));
  if (installed !== undefined && realpathSync(installed) === script) return 'runledger';
  const inCheckout = (userDirectory() + sep).startsWith(packageRoot + sep);
  return inCheckout || process.env.npm_lifecycle_event === 'npx' ? 'npx runledger' : `node ${quote(script)}`;
}
