import { Option } from '@commander-js/extra-typings';
import { clientCommand, wholeNumber } from '../command.js';

export const work = clientCommand(
  'work',
  "Run an agent's tasks on this machine, until interrupted.",
  'work --agent coder --claude',
  'work --agent coder --codex --permissions edit --workspaces ./work --concurrency 4',
  'work --agent reports -- python3 report.py',
)
  .argument('[command...]', 'after --: the command to run, or more arguments for Claude Code or Codex')
  .requiredOption('--agent <name>', 'the assignee whose tasks to take')
  .addOption(new Option('--claude', 'run Claude Code').conflicts('codex'))
  .option('--codex', 'run Codex')
  .option('--bin <file>', 'where Claude Code or Codex is (default: found through PATH)')
  .addOption(
    new Option('--permissions <level>', 'what Claude Code or Codex may do unasked (default: conservative)').choices([
      'conservative',
      'edit',
      'full',
    ]),
  )
  .addOption(new Option('--dir <dir>', 'where every task works (default: here)').conflicts('workspaces'))
  .option('--workspaces <dir>', 'give each workspace, and each task that names none, a folder of its own in this one')
  .option('--concurrency <n>', 'how many tasks to run at once', wholeNumber(1, 256), 1)
  .option('--pack <dir>', 'files to stage in the workspace before each run')
  .option('--credentials <file>', 'give each run its own copy of this file, and copy a refreshed one back')
  .option('--finalize <command>', "a shell command that must succeed before a run's result counts")
  .option('--take-over', 'also finalize runs whose own controller is gone for good')
  .option('--warm <seconds>', 'how long an idle session waits for a follow-up', wholeNumber(0, 86_400), 300)
  .option('--state <dir>', 'where to keep what a restart needs (default: ~/.local/state/runledger/work)');

export type WorkFlags = ReturnType<typeof work.opts>;
