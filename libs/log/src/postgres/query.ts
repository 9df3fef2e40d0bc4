import { isUnavailable } from '@runledger/postgres';
import type pg from 'pg';
import { LogUnavailableError } from '../log.js';

/** A server that has gone silent would otherwise hold every append until TCP gives up, a quarter of an hour later. */
const deadlineMs = 30_000;

/** Prepared once for each connection, under its name. */
export interface Statement {
  name: string;
  text: string;
}

export function statement(name: string, text: string): Statement {
  return { name: `runledger.log.${name}`, text };
}

export async function query<Row extends pg.QueryResultRow>(
  pool: pg.Pool,
  { name, text }: Statement,
  values: unknown[] = [],
): Promise<Row[]> {
  const config = { name, text, values, query_timeout: deadlineMs };
  try {
    return (await pool.query<Row>(config)).rows;
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    throw new LogUnavailableError(`PostgreSQL is unavailable (${String(error)})`, { cause: error });
  }
}

export async function queryValue<Value>(pool: pg.Pool, statement: Statement, values: unknown[] = []): Promise<Value> {
  const [row] = await query<{ value: Value }>(pool, statement, values);
  if (!row) throw new Error(`${statement.name} found no row`);
  return row.value;
}
