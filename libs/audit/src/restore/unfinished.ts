import { migrate, SetupError } from '@runledger/postgres';
import type pg from 'pg';

const migrations = ['CREATE TABLE runledger.unfinished_restore (exported_at text NOT NULL)'];

/** Half a log would be served as if it were whole, with no task held. True if `except` is the one to be finished. */
export async function refuseUnfinishedRestore(pool: pg.Pool, except?: string): Promise<boolean> {
  await migrate(pool, 'restore', migrations);
  const { rows } = await pool.query<{ at: string }>('SELECT exported_at AS at FROM runledger.unfinished_restore');
  const exportedAt = rows[0]?.at;
  if (exportedAt === undefined || exportedAt === except) return exportedAt !== undefined;
  throw new SetupError(
    `The restore of the bundle of ${exportedAt} has not ended. Run \`runledger restore\` again with that file.`,
  );
}

export async function whileRestoring<Value>(
  pool: pg.Pool,
  exportedAt: string,
  work: () => Promise<Value>,
): Promise<Value> {
  await pool.query('INSERT INTO runledger.unfinished_restore VALUES ($1)', [exportedAt]);
  const value = await work();
  await pool.query('DELETE FROM runledger.unfinished_restore');
  return value;
}
