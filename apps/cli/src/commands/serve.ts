import { join, resolve } from 'node:path';
import { command, wholeNumber } from '../command.js';
import { defaultDataFolder, environment, nearestDataDir } from '../connection/local-server.js';
import { runServer } from '../connection/run-server.js';
import { commandLine, examplePath, userDirectory } from '../terminal/shell.js';

export const serve = command('serve', 'Run the ledger.', 'serve --data /var/lib/runledger --port 8080')
  .option('--data <dir>', `the data folder (default: RUNLEDGER_DATA, or ${defaultDataFolder})`)
  .option('--port <n>', 'the port; 0 picks a free one', wholeNumber(0, 65_535), 7433)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .option('--rules <file>', 'the policy of a new log, as JSON or YAML')
  .option('--tls-cert <file>', 'serve HTTPS with this certificate chain, as PEM')
  .option('--tls-key <file>', "the certificate's private key, as PEM")
  .addHelpText(
    'after',
    '\nDATABASE_URL names a PostgreSQL server to use instead of the private one in the folder.' +
      '\nEVENTSTORE_URL names an EventStoreDB or KurrentDB to keep the log in.',
  )
  .action(async ({ data, port, host, rules, tlsCert, tlsKey }) => {
    const url = environment('EVENTSTORE_URL');
    const eventStore = url === undefined ? undefined : { url, prefix: environment('EVENTSTORE_PREFIX') };
    const dataDir = resolve(data ?? environment('RUNLEDGER_DATA') ?? defaultDataFolder);
    const options = {
      dataDir,
      port,
      host,
      rulesFile: rules,
      tlsCertFile: tlsCert,
      tlsKeyFile: tlsKey,
      databaseUrl: environment('DATABASE_URL'),
      eventStore,
    };
    await runServer(options, (server) => [
      `Runledger is listening on ${server.url}`,
      `Its data is in ${dataDir}`,
      ...(server.firstStart ? firstSteps(dataDir) : []),
    ]);
  });

function firstSteps(dataDir: string): string[] {
  const flags = { data: nearestDataDir(userDirectory()) === dataDir ? undefined : dataDir };
  return [
    '',
    'Try these in another terminal:',
    `  ${commandLine('ingest', [examplePath('sample-run.ndjson')], flags)}`,
    `  ${commandLine('task show', ['sample-run'], flags)}`,
    `  ${commandLine('tasks', [], flags)}`,
    '',
    `The admin token is in ${join(dataDir, 'admin.token')}, where these commands find it.`,
  ];
}
