import { Rejection, type Answer } from '@runledger/ledger';
import type { QueryOf, ResponseOf, Usage } from '@runledger/protocol';
import { pageOf, readCursor } from './engine/pages.js';
import { projection } from './engine/projection.js';
import type { ReadModels } from './engine/read-models.js';
import { tableOf, totalsOf } from './engine/tables.js';

const key = 'text COLLATE "C"';

/** A row for each run, model and UTC day. An unknown model is the empty text, which sorts and pages like any other. */
export const usage = projection({
  name: 'usage',
  version: 1,
  columns: {
    agent: key,
    model: key,
    day: key,
    input: 'numeric',
    output: 'numeric',
    cache_read: 'numeric',
    cache_write: 'numeric',
    cost: 'numeric',
    priced: 'integer',
  },
  indexes: ['(tenant, task_id)', '(tenant, day)'],
  totals: { by: ['day', 'agent', 'model'], sum: ['input', 'output', 'cache_read', 'cache_write', 'cost', 'priced'] },
  rows: ({ state }) =>
    state.runs.flatMap((run) =>
      run.usage.map(({ day, model, usage: used }) => ({
        agent: run.claim.agent,
        model: model ?? '',
        day,
        input: used.inputTokens,
        output: used.outputTokens,
        cache_read: used.cacheReadTokens,
        cache_write: used.cacheWriteTokens,
        cost: used.costUsd,
        priced: Number(used.costUsd !== null),
      })),
    ),
});

export async function sumUsage(
  views: ReadModels,
  tenant: string,
  { by, from, to, cursor, limit }: QueryOf<'usage'>,
): Promise<Answer<ResponseOf<'usage'>>> {
  if (from && to && from > to) return new Rejection(400, 'invalid_request', 'The period ends before it begins.');
  const after = readCursor(cursor);
  if (after instanceof Rejection) return after;
  const [column, source] =
    by === 'task' ? ['task_id', `${tableOf(usage)} WHERE`] : [by, `${totalsOf(usage)} WHERE row_count > 0 AND`];
  return views.read(async (query) => {
    const rows = await query<Usage & { key: string }>(
      `SELECT ${column} AS key, sum(input)::float8 AS "inputTokens", sum(output)::float8 AS "outputTokens",
         sum(cache_read)::float8 AS "cacheReadTokens", sum(cache_write)::float8 AS "cacheWriteTokens",
         CASE WHEN sum(priced) > 0 THEN sum(cost)::float8 END AS "costUsd"
       FROM ${source} tenant = $1
         AND ($2::text IS NULL OR day >= $2) AND ($3::text IS NULL OR day <= $3) AND ($4::text IS NULL OR ${column} > $4)
       GROUP BY 1 ORDER BY 1 LIMIT $5`,
      [tenant, from, to, after, limit + 1],
    );
    return pageOf(
      rows,
      limit,
      (row) => row.key,
      (row) => ({ ...row, key: row.key || null }),
    );
  });
}
