import { setTimeout as sleep } from 'node:timers/promises';
import { importPaperclip, SourceError } from '@runledger/paperclip';
import type { Connection } from '../connection/connect.js';
import { Failure } from '../failure.js';
import { findStuck, stuckLines } from '../present/stuck.js';
import { print, progress } from '../terminal/output.js';
import { counted, number } from '../terminal/text.js';
import { reportLines } from './report.js';

const pollMs = 100;
const tasksOfEachCause = 10;

/** Returns whether every task was taken. */
export async function runImport(
  connection: Connection,
  url: string,
  companies: string[] | undefined,
): Promise<boolean> {
  const show = progress();
  const report = await importPaperclip(url, connection.ledger, {
    companies,
    onProgress: ({ tasks, events, totalEvents }) =>
      show(() => `Imported ${number(events)} of ${counted(totalEvents, 'event')}, and ${counted(tasks, 'task')}`),
  }).catch((error: unknown) => {
    throw error instanceof SourceError ? new Failure(error.code, error.message) : error;
  });

  await waitForLists(connection, show);
  const stuck = await findStuck(connection, { limit: tasksOfEachCause });
  const more = (reason: string, cursor: string): string =>
    connection.suggest('tasks', [], { stuck: true, reason, cursor });
  const first = stuck[0]?.tasks[0]?.id;
  print({ ...report, stuck }, () => [
    ...reportLines(report),
    '',
    ...stuckLines(stuck, more),
    ...(first === undefined ? [] : ['', `For the whole story of one: ${connection.suggest('explain', [first])}`]),
  ]);
  return report.refused.length === 0;
}

/** Until the oldest record that the lists lack is newer than the import. */
async function waitForLists({ ledger }: Connection, show: (line: () => string) => void): Promise<void> {
  const endedAtMs = performance.now();
  for (;;) {
    const waitedMs = performance.now() - endedAtMs;
    const { items } = await ledger.readModels.listReadModels();
    if (items.every(({ rules, lagMs }) => rules !== null && lagMs <= waitedMs)) return;
    show(() => 'Waiting for the task list to catch up');
    await sleep(pollMs);
  }
}
