import { revisionOf } from '@runledger/ledger';
import { errorCode } from '@runledger/postgres';
import type pg from 'pg';
import { stateTable, type State } from './catalog.js';
import { channel, stateChanged } from './changes.js';
import { failureAt } from './folds.js';
import type { Projected } from './project.js';
import type { Table } from './projection.js';
import { replaceRows } from './tables.js';

/** A value of the wrong type, against a constraint, or too large for its index. */
const isBadRow = (error: unknown): boolean => /^(22|23|54)/.test(errorCode(error) ?? '');

/** Stores the rows and the state in one statement. A task whose rows PostgreSQL refuses is found, and parked. */
export async function commit(client: pg.PoolClient, batch: readonly Projected[], state: State | null): Promise<void> {
  try {
    await write(client, batch, state);
  } catch (error) {
    const [first] = batch;
    if (!isBadRow(error) || !first) throw error;
    if (batch.length > 1) {
      // Rows may run ahead of the checkpoint, because projecting a task again does no harm.
      await commit(client, batch.slice(0, batch.length >> 1), null);
      await commit(client, batch.slice(batch.length >> 1), state);
      return;
    }
    await parkRefused(client, first);
    await write(client, batch, state);
  }
  for (const projected of batch) {
    if (projected.target.slot === 'live')
      for (const table of projected.target.tables) projected.fold.written.set(table.name, projected.rowsIn(table));
  }
}

async function parkRefused(client: pg.PoolClient, projected: Projected): Promise<void> {
  for (const table of projected.target.tables) {
    await client.query('BEGIN');
    await write(client, [projected], null, table).catch((error: unknown) => {
      if (!isBadRow(error)) throw error;
      projected.park(table, failureAt(revisionOf(projected.fold.snapshot), error));
    });
    await client.query('ROLLBACK');
  }
}

async function write(
  client: pg.PoolClient,
  batch: readonly Projected[],
  state: State | null,
  only?: Table,
): Promise<void> {
  const values: unknown[] = [state && JSON.stringify(state)];
  const parts = [`saved AS (UPDATE ${stateTable} SET state = $1 WHERE $1::json IS NOT NULL)`];
  const topics = [stateChanged];
  for (const target of new Set(batch.map(({ target }) => target))) {
    const isLive = target.slot === 'live';
    for (const table of only ? [only] : target.tables) {
      const changed = batch.filter(
        (one) => one.target === target && !(isLive && one.fold.written.get(table.name) === one.rowsIn(table)),
      );
      if (changed.length === 0) continue;
      const rows = changed.map((one) => one.rowsIn(table)).filter(Boolean);
      parts.push(...replaceRows(table, target.slot, values.length + 1));
      values.push(
        changed.map(({ fold }) => fold.order),
        `[${rows.join()}]`,
      );
      if (isLive && rows.length > 0) topics.push(table.name);
    }
  }
  await client.query(`WITH ${parts.join()} SELECT pg_notify('${channel}', '${topics.join()}')`, values);
}
