import type { Query, TaskSummary } from '@runledger/client';
import type { Connection } from '../connection/connect.js';
import { print } from '../terminal/output.js';
import { ago, counted, moment, shorten } from '../terminal/text.js';
import { nextStep } from './next-step.js';
import { because } from './task.js';

interface Cause {
  reason: string;
  /** Of the whole tenant, whatever the filters. */
  count: number;
  since: string;
  tasks: (TaskSummary & { command: string | null })[];
  nextCursor: string | null;
}

export async function printStuck(
  connection: Connection,
  query: Query<'listTasks'>,
  pageCommand: (reason: string, cursor: string) => string,
): Promise<void> {
  const { ledger } = connection;
  const causes: Cause[] = [];
  for (const { reason, tasks: count, since } of (await ledger.stuckCauses()).items) {
    if (query.reason !== undefined && query.reason !== reason) continue;
    const { items, nextCursor } = await ledger.listTasks({ ...query, stuck: true, reason });
    const tasks: Cause['tasks'] = [];
    for (const task of items) tasks.push({ ...task, command: (await nextStep(connection, task)).command });
    if (tasks.length > 0) causes.push({ reason, count, since, tasks, nextCursor });
  }

  print({ causes }, () => {
    if (causes.length === 0) return ['No stuck task was found.'];
    const groups = causes.flatMap(({ reason, count, since, tasks, nextCursor }) => [
      '',
      because(reason),
      `${counted(count, 'task')}, stuck since ${moment(since)} (${ago(since)})`,
      ...tasks.flatMap(({ id, title, presentation, command }) => [
        '',
        `  ${id}  ${ago(presentation.since)}  ${shorten(title ?? '(erased)', 70)}`,
        ...(command === null ? [] : [`    ${command}`]),
      ]),
      ...(nextCursor === null ? [] : ['', `  More: ${pageCommand(reason, nextCursor)}`]),
    ]);
    return groups.slice(1);
  });
}
