import { Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { chooseFormat } from './terminal/output.js';

/** A command with what all of them share: an example in its help, and --json. */
export function command(name: string, summary: string, ...examples: string[]): Command<[], { json?: true }> {
  return new Command(name)
    .description(summary)
    .option('--json', 'print JSON, for programs')
    .hook('preAction', (self) => chooseFormat(self.opts().json ? 'json' : 'text'))
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  runledger ${example}`).join('\n')}`)
    .exitOverride();
}

export const wholeNumber =
  (min: number, max: number) =>
  (value: string): number => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
