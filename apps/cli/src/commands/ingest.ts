import { clientCommand } from '../command.js';
import { connect } from '../connection/connect.js';

export const ingest = clientCommand(
  'ingest',
  'Record runner events from files, creating their task and run if needed. Doing it twice adds nothing.',
  'ingest doc/examples/sample-run.ndjson',
)
  .argument(
    '<file...>',
    "one event, a JSON array, NDJSON, a replay fixture or a reply of Paperclip's run-events API; - is standard input",
  )
  .option('--task <id>', 'the task, unless a fixture names its own (default: the id of the run)')
  .option('--agent <name>', "the agent that ran (default: the task's assignee, or ingest)")
  .action(async (files, { task, agent, ...options }) => {
    // It checks events with zod, which no other command should wait for.
    const { ingestFiles } = await import('../ingest/ingest-files.js');
    if (!(await ingestFiles(connect(options), files, { task, agent }))) process.exitCode = 1;
  });
