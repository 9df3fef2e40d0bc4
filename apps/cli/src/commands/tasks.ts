import { Option } from '@commander-js/extra-typings';
import type { TaskSummary } from '@runledger/client';
import { limits } from '@runledger/protocol/limits.js';
import { clientCommand, wholeNumber } from '../command.js';
import { connect } from '../connection/connect.js';
import { states, statuses } from '../present/choices.js';
import { parkedLines } from '../present/parked.js';
import { printStuck } from '../present/stuck.js';
import { print } from '../terminal/output.js';
import { ago, shorten, table } from '../terminal/text.js';

export const tasks = clientCommand('tasks', 'List tasks, newest first.', 'tasks --status blocked', 'tasks --stuck')
  .option('--stuck', 'group the stuck ones by cause, with the command that frees each')
  .addOption(new Option('--status <status>', 'only with this status').choices(statuses))
  .addOption(new Option('--state <state>', 'only in this state').choices(states))
  .option('--reason <code>', 'only in their state for this reason')
  .option('--assignee <agent>', "only this agent's")
  .option('--workspace <id>', 'only those of this workspace')
  .option('--parent <task>', "only this task's subtasks")
  .option('--search <text>', 'only with this text in their id or title')
  .option('--limit <n>', 'how many a page (default: 50, or 10 of each cause)', wholeNumber(1, limits.pageItems))
  .option('--cursor <cursor>', 'go on from an earlier page')
  .action(async ({ json, data, tenant, stuck, limit, cursor, ...filters }) => {
    const connection = connect({ data, tenant });
    const pageCommand = (reason: string | undefined, next: string): string =>
      connection.suggest('tasks', [], { stuck, ...filters, reason, limit: limit?.toString(), cursor: next });
    if (stuck) return printStuck(connection, { ...filters, cursor, limit: limit ?? 10 }, pageCommand, data);

    const page = await connection.ledger.listTasks({ ...filters, cursor, limit });
    print(page, () => [
      ...(page.items.length === 0 ? ['No task was found.'] : taskTable(page.items)),
      ...(page.nextCursor === null ? [] : ['', `More: ${pageCommand(filters.reason, page.nextCursor)}`]),
      ...parkedLines(page.parked, data),
    ]);
  });

function taskTable(items: readonly TaskSummary[]): string[] {
  return table([
    ['TASK', 'STATUS', 'STATE', 'SINCE', 'ASSIGNEE', 'RETRY', 'TITLE'],
    ...items.map(({ id, status, presentation, assignee, retry, title }) => [
      id,
      status,
      presentation.state,
      ago(presentation.since),
      assignee ?? '-',
      retry.allowed ? 'yes' : 'no',
      shorten(title ?? '(erased)', 60),
    ]),
  ]);
}
