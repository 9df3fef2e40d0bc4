import { Option } from '@commander-js/extra-typings';
import type { ResponseOf } from '@runledger/client';
import { limits } from '@runledger/protocol/limits.js';
import { clientCommand, day } from '../command.js';
import { connect } from '../connection/connect.js';
import { findParked, parkedLines } from '../present/parked.js';
import { csvLine } from '../terminal/csv.js';
import { print, progress, warn } from '../terminal/output.js';
import { counted, dollars, number, table } from '../terminal/text.js';

type Row = ResponseOf<'usage'>['items'][number];

const counters = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const;

export const usage = clientCommand('usage', 'Sum tokens and cost.', 'usage --by model --from 2027-01-01 --csv')
  .addOption(
    new Option('--by <key>', 'what to sum by').choices(['task', 'agent', 'model', 'day']).default('task' as const),
  )
  .option('--from <day>', 'the first day, in UTC', day)
  .option('--to <day>', 'the last day, in UTC', day)
  .addOption(new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json'))
  .action(async ({ by, from, to, csv, ...options }) => {
    const connection = connect(options);
    const report = progress();
    const items: Row[] = [];
    for await (const row of connection.ledger.allUsage({ by, from, to, limit: limits.pageItems })) {
      items.push(row);
      report(() => `Read ${counted(items.length, 'row')}`);
    }
    const parked = await findParked(connection);
    const lacking = parkedLines(parked, options.data);
    print({ by, items, parked }, () => (csv ? csvLines(by, items) : [...usageTable(by, items), ...lacking]));
    if (csv) warn(...lacking);
  });

function csvLines(by: string, rows: readonly Row[]): string[] {
  const line = (row: Row): string => csvLine([row.key, ...counters.map((counter) => row[counter]), row.costUsd]);
  return [[by, ...counters, 'costUsd'].join(','), ...rows.map(line)];
}

function usageTable(by: string, rows: readonly Row[]): string[] {
  if (rows.length === 0) return ['No usage was found.'];
  const cells = (label: string, summed: readonly Row[]): string[] => {
    const sum = (field: keyof Omit<Row, 'key'>): number => summed.reduce((total, row) => total + (row[field] ?? 0), 0);
    const cost = summed.some((row) => row.costUsd !== null) ? sum('costUsd') : null;
    return [label, ...counters.map((counter) => number(sum(counter))), dollars(cost)];
  };
  const heading = [by.toUpperCase(), 'INPUT', 'OUTPUT', 'CACHE READ', 'CACHE WRITE', 'COST'];
  const body = rows.map((row) => cells(row.key ?? '(unknown)', [row]));
  return table([heading, ...body, [], cells('Total', rows)], [1, 2, 3, 4, 5]);
}
