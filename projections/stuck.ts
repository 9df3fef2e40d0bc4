import type { Answer } from '@runledger/ledger';
import type { ResponseOf } from '@runledger/protocol';
import { projection } from './engine/projection.js';
import type { ReadModels } from './engine/read-models.js';
import { tableOf, totalsOf } from './engine/tables.js';

export const stuck = projection({
  name: 'stuck',
  version: 1,
  columns: { reason: 'text', since: 'text COLLATE "C"' },
  indexes: ['(tenant, reason, since)'],
  totals: { by: ['reason'], sum: [] },
  rows: ({
    answers: {
      presentation: { stuck, reason, since },
    },
  }) => (stuck ? [{ reason, since }] : []),
});

export const stuckCauses = (views: ReadModels, tenant: string): Promise<Answer<ResponseOf<'stuckCauses'>>> =>
  views.read(async (query) => ({
    items: await query<ResponseOf<'stuckCauses'>['items'][number]>(
      `SELECT reason, row_count::integer AS tasks,
         (SELECT min(since) FROM ${tableOf(stuck)} WHERE tenant = $1 AND reason = total.reason) AS since
       FROM ${totalsOf(stuck)} total WHERE tenant = $1 AND row_count > 0 ORDER BY since, reason`,
      [tenant],
    ),
  }));

/** Of every tenant together. */
export const stuckTotals = (views: ReadModels): Promise<Answer<{ reason: string; tasks: number }[]>> =>
  views.read((query) =>
    query(
      `SELECT reason, sum(row_count)::integer AS tasks FROM ${totalsOf(stuck)} WHERE row_count > 0 GROUP BY reason`,
      [],
    ),
  );
