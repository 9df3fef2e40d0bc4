import type { ResponseOf } from '@runledger/client';
import type { Connection } from '../connection/connect.js';
import { commandLine } from '../terminal/shell.js';

type Parked = ResponseOf<'listTasks'>['parked'];

/** Every page of the task list names them. */
export const findParked = async ({ ledger }: Connection): Promise<Parked> =>
  (await ledger.listTasks({ limit: 1 })).parked;

/** Says which tasks a list may lack, and how to bring each back. */
export function parkedLines(parked: Parked, data: string | undefined): string[] {
  const tasks = new Map(parked?.map((task) => [JSON.stringify([task.tenant, task.taskId]), task]));
  return [...tasks.values()].flatMap(({ tenant, taskId, revision, error }) => [
    '',
    `Task ${taskId} is parked, so lists and totals may lack it. Revision ${revision}: ${error}`,
    `  ${commandLine('rebuild', [], { task: taskId, data, tenant: tenant === 'default' ? undefined : tenant })}`,
  ]);
}
