import { Option } from '@commander-js/extra-typings';
import type { ResponseOf } from '@runledger/client';
import { clientCommand } from '../command.js';
import { connect, type Connection } from '../connection/connect.js';
import { Failure } from '../failure.js';
import { shortId } from '../history/words.js';
import { parkedLines } from '../present/parked.js';
import { print, progress } from '../terminal/output.js';
import { counted, number, table } from '../terminal/text.js';

type Status = ResponseOf<'listReadModels'>;

export const rebuild = clientCommand(
  'rebuild',
  'Build the read models again from the log, while the live ones go on answering.',
  'rebuild',
  'rebuild usage',
  'rebuild --task fix-login',
)
  .argument('[projection]', 'only this read model')
  .option('--task <task>', "replay only this task's records, as after it was parked")
  .addOption(new Option('--status', 'only show how the read models stand').conflicts('task'))
  .action(async (projection, { task, status, ...options }, self) => {
    if (projection !== undefined && (task !== undefined || status))
      self.error('error: --task and --status concern every read model, so they take no projection');
    const connection = connect(options);
    const { readModels } = connection.ledger;
    if (task !== undefined) return replay(connection, task);
    if (!status) await readModels.rebuild(projection);
    const standing = status ? await readModels.listReadModels() : await waitForRebuild(connection);
    print(standing, () => [
      ...statusTable(standing),
      ...parkedLines(
        standing.items.flatMap(({ parked }) => parked),
        options.data,
      ),
    ]);
  });

/** Waits until every read model serves the policy in force, and shows the progress on stderr. */
export function waitForRebuild({ ledger }: Connection): Promise<Status> {
  const report = progress();
  return ledger.readModels.rebuilt({
    onProgress: ({ items }) => report(() => `Rebuilt ${done(items.find((item) => item.rebuild)?.rebuild)}`),
  });
}

async function replay({ ledger }: Connection, task: string): Promise<void> {
  const answer = await ledger.readModels.reprojectTask(task);
  const [parked] = answer.parked;
  if (parked)
    throw new Failure(
      'task_parked',
      `The task is still parked at revision ${parked.revision}: ${parked.error}`,
      answer,
    );
  print(answer, () => [`Task ${task} is in every read model.`]);
}

function done(build: Status['items'][number]['rebuild'] | undefined): string {
  if (!build) return '-';
  return build.tasks === null
    ? counted(build.tasksDone, 'task')
    : `${number(build.tasksDone)} of ${counted(build.tasks, 'task')}`;
}

const statusTable = ({ items }: Status): string[] =>
  table([
    ['READ MODEL', 'RULES', 'LAG', 'PARKED', 'REBUILDING'],
    ...items.map(({ name, rules, lagMs, parkedCount, rebuild: build }) => [
      name,
      rules === null ? '-' : shortId(rules),
      `${number(lagMs)} ms`,
      number(parkedCount),
      done(build),
    ]),
  ]);
