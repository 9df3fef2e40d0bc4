import { clientCommand, group, repeated } from '../command.js';
import { connect } from '../connection/connect.js';
import { environment } from '../connection/local-server.js';

const example = 'import paperclip postgres://reader@localhost:5432/paperclip';

const paperclip = clientCommand(
  'paperclip',
  "Mirror a Paperclip database's tasks, and say which are stuck. It only reads, and a later run adds what has changed.",
  example,
)
  .argument('[database-url]', 'default: PAPERCLIP_DATABASE_URL, which keeps a password out of the process list')
  .option('--company <prefix|id|name>', 'only this company; may be repeated (default: all)', repeated)
  .action(async (given, { company, ...options }, self) => {
    const url = given ?? environment('PAPERCLIP_DATABASE_URL');
    if (url === undefined)
      return self.error("error: give the URL of Paperclip's database, or set PAPERCLIP_DATABASE_URL");
    const { runImport } = await import('../import/run-import.js');
    if (!(await runImport(connect(options), url, company))) process.exitCode = 1;
  });

export const importCommands = [group('import', 'Mirror the tasks of another system.', example, [paperclip])];
