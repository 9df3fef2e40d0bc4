import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { print } from '../../terminal/output.js';
import { counted } from '../../terminal/text.js';
import { downloadBundle, saveBundle } from './bundles.js';
import { readTrust } from './trust.js';

export const exportCommand = clientCommand(
  'export',
  "Save a bundle that can be verified offline: the whole log for an admin, or else the tenant's tasks.",
  'export --out log.ndjson',
  'export --task ENG-1 --no-content --out task.ndjson',
)
  .requiredOption('--out <file>', 'the file to write, or - for standard output')
  .option('--task <id>', 'only this task')
  .option('--no-content', 'leave out messages, titles and output')
  .option('--checkpoint <file>', 'for tasks alone: add the proof that the log extends this kept checkpoint')
  .action(async ({ out, task, content, checkpoint, ...options }) => {
    const kept = checkpoint === undefined ? undefined : (await readTrust({ checkpoint })).kept;
    const saved = await saveBundle(downloadBundle(connect(options), { task, content, kept }), out);
    if (out !== '-') print(saved, () => [`Exported ${counted(saved.records, 'record')} to ${out}.`]);
  });
