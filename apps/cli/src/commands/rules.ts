import { createInterface } from 'node:readline/promises';
import { InvalidArgumentError } from '@commander-js/extra-typings';
import type { Runledger, RulesDiff } from '@runledger/client';
import { clientCommand, group, repeated, wholeNumber } from '../command.js';
import { connect } from '../connection/connect.js';
import { Failure } from '../failure.js';
import { diffLines } from '../history/diff.js';
import { chooseRules } from '../history/files.js';
import { authorName, shortId } from '../history/words.js';
import { print, progress } from '../terminal/output.js';
import { counted, moment, table } from '../terminal/text.js';
import { test } from './history/cases.js';
import { waitForRebuild } from './rebuild.js';

const show = clientCommand('show', 'Print the policy in force, as YAML.', 'rules show > policy.yaml').action(
  async (options) => {
    const current = await connect(options).ledger.getRules();
    const { stringify } = await import('yaml');
    print(current, () => [
      `# Rules ${current.id}, engine ${current.engine}, in force since ${moment(current.activatedAt)}`,
      ...stringify(current.policy).trimEnd().split('\n'),
    ]);
  },
);

const history = clientCommand('history', 'List the policies that have been in force.', 'rules history').action(
  async (options) => {
    const list = await connect(options).ledger.history.listRules();
    const rows = list.items.map(({ id, activatedAt, author }) => [
      shortId(id),
      moment(activatedAt),
      authorName(author),
    ]);
    print(list, () => table([['ID', 'ACTIVATED', 'BY'], ...rows]));
  },
);

/** A day alone stands for its first moment in UTC, or for its last. */
const timeOrDay =
  (timeOfDay: string) =>
  (value: string): string => {
    const time = value.includes('T') ? value : `${value}T${timeOfDay}Z`;
    if (/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(time)) return time;
    throw new InvalidArgumentError('Give a day such as 2027-01-31, or a time such as 2027-01-31T09:30:00Z.');
  };

function readDiff(ledger: Runledger, request: Parameters<Runledger['history']['diffRules']>[0]): Promise<RulesDiff> {
  const report = progress();
  const onProgress = ({ examined }: RulesDiff): void => report(() => `Examined ${counted(examined, 'task')} so far.`);
  return ledger.history.diffRules(request, { onProgress });
}

const tasksShown = 20;

const diff = clientCommand(
  'diff',
  "Show which tasks' answers, and which past decisions, a policy would change. It writes nothing.",
  'rules diff policy.yaml',
  'rules diff policy.yaml --task fix-login --from 2027-01-01',
)
  .argument('<file|id>', 'a policy file, or the id of an earlier policy')
  .option('--task <task>', 'only this task; repeatable', repeated)
  .option('--from <time>', 'only what happened from this day or time', timeOrDay('00:00:00'))
  .option('--to <time>', 'only what happened through this day or time', timeOrDay('23:59:59.999'))
  .option('--limit <n>', 'the tasks to print for each cause', wholeNumber(0, 1_000_000), tasksShown)
  .action(async (given, { task: tasks, from, to, limit, ...options }) => {
    const found = await readDiff(connect(options).ledger, { ...(await chooseRules(given)), tasks, from, to });
    print(found, () => diffLines(found, limit));
  });

async function isConfirmed(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-D rejects the question, and means no.
  const answer = await terminal.question('Activate this policy? [y/N] ').catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

const activate = clientCommand(
  'activate',
  'Show the diff, put a policy in force for all tenants, and rebuild the read models beside the live ones.',
  'rules activate policy.yaml',
)
  .argument('<file|id>', 'a policy file, or the id of an earlier policy')
  .option('--yes', 'do not ask, even at a terminal')
  .action(async (given, { yes, ...options }) => {
    const connection = connect({ ...options, everyTenant: true });
    const { ledger, suggest } = connection;
    const chosen = await chooseRules(given);
    const found = await readDiff(ledger, chosen);
    const { before, after } = found.rules;
    if (!options.json) print(found, () => [...diffLines(found, tasksShown), '']);
    if (before !== after && !yes && !options.json && process.stdin.isTTY && !(await isConfirmed()))
      throw new Failure('not_confirmed', 'Nothing was changed.');

    const activation = await ledger.history.activateRules({ ...chosen, replaces: before });
    await waitForRebuild(connection);
    print({ ...activation, diff: found }, () =>
      before === after
        ? ['Nothing was changed.']
        : [`Rules ${shortId(after)} are in force. To go back:`, `  ${suggest('rules activate', [shortId(before)])}`],
    );
  });

export const rules = group('rules', 'Work with the policy.', 'rules diff policy.yaml', [
  show,
  history,
  diff,
  activate,
  test,
]);
