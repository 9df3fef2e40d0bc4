import { errorCode } from '@runledger/postgres';
import type { Table } from './projection.js';

/** The live tables answer readers. The next ones are being built, and take the live ones' names when they are done. */
export type Slot = 'live' | 'next';

export const schema = 'runledger';

export const baseName = ({ name, version }: Table): string => `view_${name}_v${version}`;

export const tableOf = (table: Table, slot: Slot = 'live'): string =>
  `${schema}.${baseName(table)}${slot === 'next' ? '_next' : ''}`;

export const totalsOf = (table: Table, slot: Slot = 'live'): string => `${tableOf(table, slot)}_totals`;

export const relationsOf = (table: Table, slot: Slot): string[] =>
  table.totals ? [tableOf(table, slot), totalsOf(table, slot)] : [tableOf(table, slot)];

export function createTable(table: Table): string {
  const { columns, indexes, totals } = table;
  const name = tableOf(table, 'next');
  const typed = (names: readonly string[]): string[] => names.map((column) => `${column} ${columns[column] ?? ''}`);
  const own = ['tenant text COLLATE "C"', 'task_id text COLLATE "C"', 'task_order text COLLATE "C"'];
  const statements = [
    `CREATE TABLE ${name} (${[...own, ...typed(Object.keys(columns))].join()})`,
    ...['(task_order)', ...indexes].map((index) => `CREATE INDEX ON ${name} ${index}`),
  ];
  if (totals) {
    const sums = [...totals.sum, 'row_count'].map((column) => `${column} numeric`);
    const fields = [
      'tenant text COLLATE "C"',
      ...typed(totals.by),
      ...sums,
      `UNIQUE NULLS NOT DISTINCT (${keyOf(totals)})`,
    ];
    statements.push(`CREATE TABLE ${totalsOf(table, 'next')} (${fields.join()})`);
  }
  return statements.join(';');
}

const keyOf = ({ by }: NonNullable<Table['totals']>): string => ['tenant', ...by].join();

/**
 * The parts of a WITH that replace some tasks' rows. Parameter `first` lists the tasks by their order, and the one
 * after it holds the new rows as JSON.
 */
export function replaceRows(table: Table, slot: Slot, first: number): string[] {
  const name = tableOf(table, slot);
  const { totals } = table;
  const kept = (sign: number): string =>
    totals
      ? `RETURNING ${[keyOf(totals), ...totals.sum.map((column) => `${sign} * ${column} AS ${column}`)].join()}, ${sign} AS row_count`
      : '';
  const parts = [
    `old${first} AS (DELETE FROM ${name} WHERE task_order = ANY($${first}) ${kept(-1)})`,
    `new${first} AS (INSERT INTO ${name} SELECT * FROM json_populate_recordset(NULL::${name}, $${first + 1}) ${kept(1)})`,
  ];
  if (!totals) return parts;
  const sums = [...totals.sum, 'row_count'];
  return [
    ...parts,
    `sum${first} AS (
      INSERT INTO ${totalsOf(table, slot)} AS total
      SELECT ${keyOf(totals)}, ${sums.map((column) => `coalesce(sum(${column}), 0)`).join()}
      FROM (TABLE old${first} UNION ALL TABLE new${first}) changes GROUP BY ${keyOf(totals)}
      ON CONFLICT (${keyOf(totals)})
      DO UPDATE SET ${sums.map((column) => `${column} = total.${column} + excluded.${column}`).join()})`,
  ];
}

export const isMissingTable = (error: unknown): boolean => errorCode(error) === '42P01';
