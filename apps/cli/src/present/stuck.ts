import type { Query, TaskSummary } from '@runledger/client';
import type { Connection } from '../connection/connect.js';
import { print } from '../terminal/output.js';
import { ago, counted, moment, shorten, wrapped } from '../terminal/text.js';
import { nextStep } from './next-step.js';
import { findParked, parkedLines } from './parked.js';
import { because } from './task.js';

interface Cause {
  reason: string;
  /** Of the whole tenant, whatever the filters. */
  count: number;
  since: string;
  tasks: (TaskSummary & { command: string | null; wayOut: string })[];
  nextCursor: string | null;
}

type PageCommand = (reason: string, cursor: string) => string;

export async function findStuck(connection: Connection, query: Query<'listTasks'>): Promise<Cause[]> {
  const { ledger } = connection;
  const causes: Cause[] = [];
  for (const { reason, tasks: count, since } of (await ledger.stuckCauses()).items) {
    if (query.reason !== undefined && query.reason !== reason) continue;
    const { items, nextCursor } = await ledger.listTasks({ ...query, stuck: true, reason });
    const tasks: Cause['tasks'] = [];
    for (const task of items) {
      const { command, sentence } = await nextStep(connection, task);
      tasks.push({ ...task, command, wayOut: sentence });
    }
    if (tasks.length > 0) causes.push({ reason, count, since, tasks, nextCursor });
  }
  return causes;
}

export function stuckLines(causes: readonly Cause[], pageCommand: PageCommand): string[] {
  if (causes.length === 0) return ['No stuck task was found.'];
  const groups = causes.flatMap(({ reason, count, since, tasks, nextCursor }) => [
    '',
    because(reason),
    `${counted(count, 'task')}, stuck since ${moment(since)} (${ago(since)})`,
    ...tasks.flatMap(({ id, title, presentation, command, wayOut }) => [
      '',
      `  ${id}  ${ago(presentation.since)}  ${shorten(title ?? '(erased)', 70)}`,
      ...(command === null ? wrapped([wayOut]) : [command]).map((line) => `    ${line}`),
    ]),
    ...(nextCursor === null ? [] : ['', `  More: ${pageCommand(reason, nextCursor)}`]),
  ]);
  return groups.slice(1);
}

export async function printStuck(
  connection: Connection,
  query: Query<'listTasks'>,
  pageCommand: PageCommand,
  data: string | undefined,
): Promise<void> {
  const causes = await findStuck(connection, query);
  const parked = await findParked(connection);
  print({ causes, parked }, () => [...stuckLines(causes, pageCommand), ...parkedLines(parked, data)]);
}
