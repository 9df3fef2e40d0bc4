import { text } from 'node:stream/consumers';
import type { ResponseOf } from '@runledger/client';
import { clientCommand, wholeNumber } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { print, warn } from '../../terminal/output.js';
import { counted, number, table } from '../../terminal/text.js';
import { recordProgress } from './bundles.js';

const streamsShown = 20;

export const erase = clientCommand(
  'erase',
  'Erase content for good, and record that. Without --yes it only counts.',
  'erase --task ENG-1 --reason "Customer request 4411" --yes',
  'erase --match - --reason "Leaked password" < secret.txt',
)
  .option('--task <id>', 'all content of a task')
  .option('--run <id>', 'all content of a run')
  .option('--seq <n>', 'with --run, only this one of its records', wholeNumber(1, Number.MAX_SAFE_INTEGER))
  .option('--author <id>', "what a token wrote, and its name; or what a service wrote on someone's behalf")
  .option('--match <text>', 'all content that holds this exact text; - reads it from standard input')
  .requiredOption('--reason <text>', 'why; it is kept with the record of the erasure')
  .option('--yes', 'erase, and not only count')
  .addHelpText('after', '\n--author and --match search every tenant, unless --tenant names one.')
  .action(async ({ task, run, seq, author, match, reason, yes, ...options }, self) => {
    if ([task, run, author, match].filter((given) => given !== undefined).length !== 1)
      self.error('error: give exactly one of --task, --run, --author and --match.');
    if (seq !== undefined && run === undefined) self.error('error: --seq goes with --run.');
    const { ledger, tenant } = connect(options);
    const sought = match === '-' ? (await text(process.stdin)).replace(/^\ufeff|(\r?\n)+$/g, '') : match;
    const allTenants = tenant === undefined && (task ?? run) === undefined;
    const report = recordProgress('Searched');
    const { done, ...erased } = await ledger.audit.erase(
      { task, run, seq, author, match: sought, allTenants, reason, dryRun: !yes },
      { onProgress: ({ scanned }) => report(scanned) },
    );
    print({ dryRun: !yes, ...erased }, () => describe(erased, yes === true));
    if (author !== undefined && erased.records === 0)
      warn("--author takes a token's id, not its name. `runledger token list` shows both.");
  });

function describe(erased: Omit<ResponseOf<'erase'>, 'done'>, isDone: boolean): string[] {
  const { records, found, permanent, webhooks = [] } = erased;
  const rows = found
    .slice(0, streamsShown)
    .map(({ stream, records: count }) => ['', number(count), decodeURIComponent(stream)]);
  const lines = [
    `${isDone ? 'Erased' : 'Would erase'} the content of ${counted(records, 'record')} in ${counted(found.length, 'stream')}.`,
    ...table(rows, [1]),
    found.length > streamsShown && `  and ${number(found.length - streamsShown)} more, which --json lists`,
    ...webhooks.map((id) => `${isDone ? 'Removed' : 'Would remove'} webhook ${id}, whose URL holds the text.`),
    permanent > 0 &&
      `The text is also in an identifier or code of ${counted(permanent, 'record')}, which cannot be erased.`,
    records + webhooks.length > 0 &&
      (isDone
        ? 'Earlier backups and exports still hold it.'
        : 'This was a dry run. Add --yes to erase it, which cannot be undone.'),
  ];
  return lines.filter((line) => line !== false);
}
