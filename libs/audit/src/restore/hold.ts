import { isClosed, ledgerAuthor, type TaskState } from '@runledger/domain';
import { advance, eachTask, emptySnapshot, Rejection, type Ledger } from '@runledger/ledger';
import { LogUnavailableError } from '@runledger/log';
import type { Author } from '@runledger/protocol';

/** Work done after a backup is not in it, so nothing may start by itself. Returns how many tasks are held. */
export function holdOpenTasks(ledger: Ledger): Promise<number> {
  return orderEach(ledger, {}, (task) => !isClosed(task) && !task.mirror, 'task.held', ledgerAuthor);
}

export function releaseTasks(ledger: Ledger, tenant: string, author: Author, signal: AbortSignal): Promise<number> {
  return orderEach(ledger, { tenant, signal }, (task) => task.held !== null, 'task.released', author);
}

async function orderEach(
  ledger: Ledger,
  range: Parameters<typeof eachTask>[1],
  applies: (task: TaskState) => boolean,
  type: 'task.held' | 'task.released',
  author: Author,
): Promise<number> {
  let count = 0;
  for await (const { tasks } of eachTask(ledger, range)) {
    const orders = tasks
      .filter(({ tenant, taskId, loaded }) => applies(advance(emptySnapshot(tenant, taskId), loaded).task))
      .map(({ tenant, taskId }) =>
        ledger.writer.transact(tenant, taskId, (transaction) => transaction.submit({ type, author, data: {} })),
      );
    for (const answer of await Promise.all(orders))
      if (answer instanceof Rejection) throw new LogUnavailableError(answer.detail);
    count += orders.length;
  }
  return count;
}
