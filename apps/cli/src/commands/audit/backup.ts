import { resolve } from 'node:path';
import { clientCommand, command, repeated } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { defaultDataFolder, environment } from '../../connection/local-server.js';
import { Failure } from '../../failure.js';
import { print, warn } from '../../terminal/output.js';
import { commandLine } from '../../terminal/shell.js';
import { counted, moment } from '../../terminal/text.js';
import { readBundle, recordProgress, saveBundle } from './bundles.js';
import { keyHelp, readTrust } from './trust.js';
import { describeVerification } from './verify.js';

export const backup = clientCommand(
  'backup',
  'Save the whole log and its private keys, while the server runs.',
  'backup --out ledger.backup',
)
  .requiredOption('--out <file>', 'the file to write, or - for standard output')
  .action(async ({ out, ...options }) => {
    const saved = await saveBundle(connect(options).ledger.audit.backup(), out);
    if (out === '-') return;
    print(saved, () => [
      `Backed up ${counted(saved.records, 'record')} to ${out}.`,
      'It holds the private keys: guard it like the data folder. Give auditors an export instead.',
    ]);
  });

export const restore = command(
  'restore',
  "Restore a backup, or a whole log's export, into an empty store with no server running on it.",
  'restore ledger.backup --data /var/lib/runledger',
)
  .argument('<file>', 'the backup')
  .option('--data <dir>', `the data folder (default: RUNLEDGER_DATA, or ${defaultDataFolder})`)
  .option('--key <key>', keyHelp, repeated)
  .option('--no-hold', 'hold no task: only if nothing has run since the bundle was taken')
  .option('--force', 'restore a bundle that fails verification, and record that')
  .addHelpText('after', '\nDATABASE_URL and EVENTSTORE_URL choose the store, as they do for serve.')
  .action(async (file, { data, hold, force, key }, self) => {
    if (file === '-') self.error('error: a backup is verified before it is restored, so it must be a file.');
    const { opening, verified } = await examine(file, key, force === true);
    const url = environment('EVENTSTORE_URL');
    const dataDir = resolve(data ?? environment('RUNLEDGER_DATA') ?? defaultDataFolder);
    const api = await import('../../../../api/src/boot/restore.js');
    const restored = await api.restore({
      ...{ dataDir, opening, hold, verified, chunks: readBundle(file), onProgress: recordProgress('Restored') },
      databaseUrl: environment('DATABASE_URL'),
      eventStore: url === undefined ? undefined : { url, prefix: environment('EVENTSTORE_PREFIX') },
    });
    const { records, held, keys, webhooks, lastCheckpoint } = restored;
    print({ ...restored, dataDir }, () =>
      [
        `Restored ${counted(records, 'record')} and ${counted(webhooks, 'webhook')}, as of ${moment(opening.exportedAt)}.`,
        keys.length === 0 && 'The bundle has no keys. Copy seal.key into the data folder, or a new one is made.',
        lastCheckpoint !== null && `The last checkpoint that this folder signed is now ${lastCheckpoint}.`,
        'Revoke again any token that was revoked since then, and repeat any erasure.',
        `Start the server: ${commandLine('serve', [], { data })}`,
        held > 0 &&
          `Held ${counted(held, 'open task')}, which may have been worked on since: ${commandLine('tasks', [], { stuck: true, data })}`,
      ].filter((line) => line !== false),
    );
  });

async function examine(file: string, key: string[] | undefined, force: boolean) {
  const { readOpening, verifyBundle } = await import('@runledger/audit');
  const opening = await readOpening(readBundle(file));
  if (!opening)
    throw new Failure('bundle_malformed', `${file} is not a Runledger bundle, or is one of a newer version.`);
  if (opening.tenant !== null || !opening.content)
    throw new Failure('bundle_partial', 'Only a whole log with its content can be restored. Use a backup.');
  const trust = await readTrust({ key });
  const verification = await verifyBundle(readBundle(file), { ...trust, onProgress: recordProgress('Verified') });
  if (!verification.ok) warn(...describeVerification(verification));
  if (verification.ok || force) return { opening, verified: verification.ok };
  throw new Failure('bundle_invalid', 'Nothing was restored. Use another backup, or --force.', {
    faults: verification.faults,
  });
}

export const release = clientCommand(
  'release',
  'Let tasks go on that a restore has held.',
  'release ENG-1',
  'release --all',
)
  .argument('[tasks...]', 'the tasks, once you have checked what was done for them after the backup')
  .option('--all', 'every held task of the tenant')
  .action(async (tasks, { all, ...options }, self) => {
    if (tasks.length > 0 === (all === true)) self.error('error: name some tasks, or give --all.');
    const { audit } = connect(options).ledger;
    for (const task of tasks) await audit.releaseTask(task);
    const { released } = all ? await audit.releaseAll() : { released: tasks.length };
    print({ released }, () => [`Released ${counted(released, 'task')}.`]);
  });
