import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unprintable } from './text.js';

/** One word of a POSIX shell's command line. What a terminal cannot show is spelled as bytes. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  const asBytes = (mark: string): string => `'$'${Buffer.from(mark).toString('hex').replace(/../g, '\\x$&')}''`;
  return `'${word.replaceAll("'", `'\\''`).replace(unprintable, asBytes)}'`;
}

export type Flags = Record<string, string | true | readonly string[] | undefined>;

/** A command that can be pasted, whatever its operands and values begin with. */
export function commandLine(words: string, operands: readonly string[], flags: Flags): string {
  const options = Object.entries(flags).flatMap(([name, given]) => {
    if (given === undefined) return [];
    if (given === true) return [`--${name}`];
    return [given].flat().map((value) => `--${name}${value.startsWith('-') ? '=' : ' '}${quote(value)}`);
  });
  const rest = operands.map(quote);
  const ordered = operands.some((operand) => operand.startsWith('-'))
    ? [...options, '--', ...rest]
    : [...rest, ...options];
  return [(program ??= invocation()), words, ...ordered].join(' ');
}

let program: string | undefined;
const script = fileURLToPath(new URL('../main.js', import.meta.url));
/** The build puts this file one folder deeper than its source. */
export const packageRoot = resolve(script, '../../../..').replace(/[/\\]dist$/, '');

/** Where the user typed the command. `npm start` changes the working directory, and keeps the old one here. */
export const userDirectory = (): string =>
  (/^(start|demo)$/.test(process.env.npm_lifecycle_event ?? '') ? process.env.INIT_CWD : undefined) ?? process.cwd();

/** The path of a file in doc/examples, as short as it can be for the user. */
export function examplePath(name: string): string {
  const file = join(packageRoot, 'doc/examples', name);
  const nearby = relative(userDirectory(), file);
  return nearby.startsWith('..') ? file : nearby;
}

/** The words that run this program from the user's own shell, which lacks the folders that npm adds to PATH. */
function invocation(): string {
  const installed = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .map((folder) => join(folder, 'runledger'))
    .find((file) => existsSync(file));
  if (installed !== undefined && realpathSync(installed) === script) return 'runledger';
  const inCheckout = (userDirectory() + sep).startsWith(packageRoot + sep);
  return inCheckout || process.env.npm_lifecycle_event === 'npx' ? 'npx runledger' : `node ${quote(script)}`;
}
