import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { group } from './command.js';
import { auditCommands } from './commands/audit/index.js';
import { consoleLink } from './commands/console.js';
import { demo } from './commands/demo.js';
import { historyCommands } from './commands/history/index.js';
import { importCommands } from './commands/import.js';
import { rebuild } from './commands/rebuild.js';
import { workCommands } from './commands/work.js';
import { ingest } from './commands/ingest.js';
import { rules } from './commands/rules.js';
import { serve } from './commands/serve.js';
import { tail } from './commands/tail.js';
import { task } from './commands/task/index.js';
import { tasks } from './commands/tasks.js';
import { token } from './commands/token.js';
import { usage } from './commands/usage.js';
import { webhook } from './commands/webhook.js';
import { packageRoot } from './terminal/shell.js';

/** In the order that --help lists them. A new command is a file in commands/, and an entry here. */
const commands = [
  serve,
  demo,
  consoleLink,
  ingest,
  tasks,
  task,
  usage,
  tail,
  ...workCommands,
  ...historyCommands,
  rules,
  rebuild,
  ...auditCommands,
  ...importCommands,
  token,
  webhook,
];

export function createProgram(): CommandUnknownOpts {
  const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string };
  return group('runledger', 'The system of record for AI-agent runs.', 'tasks --stuck', commands).version(version);
}
