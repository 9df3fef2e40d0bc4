import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { command, wholeNumber } from '../command.js';
import { runServer } from '../connection/run-server.js';
import { hours, Past } from '../demo/past.js';
import { Failure } from '../failure.js';
import { commandLine, examplePath, packageRoot, quote } from '../terminal/shell.js';

export const demo = command('demo', 'Serve a throw-away ledger that holds three incidents and ordinary tasks.', 'demo')
  .option('--data <dir>', 'an empty folder to keep it in (default: a temporary one, removed at the end)')
  .option('--port <n>', 'the port; 0 picks a free one', wholeNumber(0, 65_535), 7434)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .action(async ({ data, port, host }) => {
    const dataDir = data === undefined ? mkdtempSync(join(tmpdir(), 'runledger-demo-')) : resolve(data);
    if (existsSync(dataDir) && readdirSync(dataDir).length > 0)
      throw new Failure('folder_not_empty', `${dataDir} is not empty, and the demo writes into no other ledger.`);
    const past = new Past(48 * hours);
    const rulesFile = join(packageRoot, 'doc/examples/policies/before-fixes.yaml');
    try {
      // DATABASE_URL and EVENTSTORE_URL are left out, because what is appended to a real log stays there.
      await runServer(
        { dataDir, port, host, rulesFile, clock: past.clock },
        ({ url }) => greeting(url, dataDir),
        async ({ url }) => {
          const { populate } = await import('../demo/populate.js');
          await populate(url, readFileSync(join(dataDir, 'admin.token'), 'utf8').trim(), past);
        },
      );
    } finally {
      if (data === undefined) rmSync(dataDir, { recursive: true, force: true });
    }
  });

function greeting(url: string, dataDir: string): string[] {
  const fix = examplePath('policies/fix-1-resume.yaml');
  return [
    `The demo is listening on ${url}. Ctrl-C ends it.`,
    '',
    'In another terminal, point the commands at it:',
    `  unset RUNLEDGER_URL RUNLEDGER_TOKEN; export RUNLEDGER_DATA=${quote(dataDir)}`,
    '',
    'Then try:',
    `  ${commandLine('tasks', [], { stuck: true })}`,
    `  ${commandLine('explain', ['lost-session'], {})}`,
    `  ${commandLine('rules diff', [fix], {})}`,
    `  ${commandLine('rules activate', [fix], {})}`,
  ];
}
