import { Command, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { serve } from './commands/serve.js';

/** In the order that --help lists them. A new command is one file in commands/, and one line here. */
const commands: CommandUnknownOpts[] = [serve];

export function createProgram(): CommandUnknownOpts {
  const program = new Command('runledger').description('The system of record for AI-agent runs.').exitOverride();
  for (const command of commands) program.addCommand(command);
  return program;
}
