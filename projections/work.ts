import type { Work } from '@runledger/domain';
import type { Answer } from '@runledger/ledger';
import type { QueryOf, ResponseOf } from '@runledger/protocol';
import { projection } from './engine/projection.js';
import type { Query, ReadModels } from './engine/read-models.js';
import { tableOf } from './engine/tables.js';

/** Only what is due. Work for later gets its row when its time comes. */
export const work = projection({
  name: 'work',
  version: 1,
  columns: { agent: 'text', due_at: 'timestamptz', item: 'json' },
  indexes: ['(tenant, due_at, task_order)', '(tenant, agent, due_at, task_order)'],
  rows: ({ work: item }) => (item ? [{ agent: item.agent, due_at: item.dueAt, item }] : []),
});

/** Waits for the first item until the signal aborts. */
export function listWork(
  views: ReadModels,
  tenant: string,
  { agent, limit }: Pick<QueryOf<'listWork'>, 'agent' | 'limit'>,
  signal: AbortSignal,
): Promise<Answer<ResponseOf<'listWork'>>> {
  const due = async (query: Query): Promise<ResponseOf<'listWork'>> => {
    const rows = await query<{ item: Work }>(
      `SELECT item FROM ${tableOf(work)} WHERE tenant = $1 AND ($2::text IS NULL OR agent = $2)
       ORDER BY due_at, task_order LIMIT $3`,
      [tenant, agent, limit],
    );
    return { items: rows.map(({ item }) => item) };
  };
  return views.watch(work, signal, due, ({ items }) => items.length > 0);
}
