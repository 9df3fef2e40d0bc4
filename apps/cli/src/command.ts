import { Command, type CommandUnknownOpts, InvalidArgumentError } from '@commander-js/extra-typings';
import type { ConnectionFlags } from './connection/connect.js';
import { chooseFormat } from './terminal/output.js';
import { oneLine } from './terminal/text.js';

/** A usage error quotes the word at fault, which may be a database's URL. */
const withoutPasswords = (text: string): string =>
  text.replace(/:\/\/.*@/s, '://[REDACTED]@').replace(/password=[^'\n]*/gi, 'password=[REDACTED]');

function described(name: string, summary: string, examples: string[]): Command {
  return new Command(name)
    .description(summary)
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  runledger ${example}`).join('\n')}`)
    .configureOutput({
      outputError: (text, write) =>
        write(
          `${oneLine(
            withoutPasswords(text)
              .trimEnd()
              .replace(/\n\(Did/, ' (Did'),
          )}\n`,
        ),
    })
    .showHelpAfterError('Add --help for the options and an example.')
    .exitOverride();
}

export function group(
  name: string,
  summary: string,
  example: string,
  members: readonly CommandUnknownOpts[],
): CommandUnknownOpts {
  const parent = described(name, summary, [example]).enablePositionalOptions();
  for (const member of members) parent.addCommand(member);
  return parent;
}

/** A command with what all of them share: an example in its help, and --json. */
export function command(name: string, summary: string, ...examples: string[]): Command<[], { json?: true }> {
  return described(name, summary, examples)
    .option('--json', 'print JSON, for programs')
    .hook('preAction', (self) => chooseFormat(self.opts().json ? 'json' : 'text'));
}

/** A command that talks to a server. Its action hands its options to `connect`. */
export function clientCommand(
  name: string,
  summary: string,
  ...examples: string[]
): Command<[], { json?: true } & Pick<ConnectionFlags, keyof ConnectionFlags>> {
  return command(name, summary, ...examples)
    .option('--data <dir>', 'use the local server of this data folder')
    .option('--tenant <id>', 'the tenant that an admin acts in');
}

export const wholeNumber =
  (min: number, max: number) =>
  (value: string): number => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };

/** For an option that may be given several times. */
export const repeated = (value: string, earlier: string[] | undefined): string[] => [...(earlier ?? []), value];

/** A day that exists, as YYYY-MM-DD. */
export function day(value: string): string {
  const time = new Date(`${value}T00:00:00Z`);
  if (!Number.isNaN(time.getTime()) && time.toISOString().slice(0, 10) === value) return value;
  throw new InvalidArgumentError('Give a day such as 2027-01-31.');
}
