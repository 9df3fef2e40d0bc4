import { describe, expect, it } from '@jest/globals';
import { createPool, migrate, SetupError } from '@runledger/postgres';
import { createDatabase } from '../support/postgres.js';
import { afterTest, launchProgram } from './testing/processes.js';

const CREATE = 'CREATE TABLE steps (n integer)';
const insert = (n) => `INSERT INTO steps VALUES (${n})`;

function poolOn(connectionString: string, config = {}) {
  const pool = createPool({ connectionString, ...config }, () => {});
  afterTest(() => pool.end());
  return pool;
}

const rowsOf = async (pool, text) => (await pool.query({ text, rowMode: 'array' })).rows;
const versionsIn = (pool) => rowsOf(pool, 'SELECT component, version FROM runledger.migrations ORDER BY 1, 2');

describe('migrate', () => {
  it("applies each version once, in order, and counts each component's apart", async () => {
    const pool = poolOn(await createDatabase());
    await migrate(pool, 'a', [CREATE, insert(1)]);
    await migrate(pool, 'a', [CREATE, insert(1), insert(2)]);
    await migrate(pool, 'b', [insert(3)]);

    expect(await rowsOf(pool, 'TABLE runledger.steps')).toEqual([[1], [2], [3]]);
    expect(await versionsIn(pool)).toEqual([
      ['a', 1],
      ['a', 2],
      ['a', 3],
      ['b', 1],
    ]);
  });

  it('keeps nothing of an upgrade that fails', async () => {
    const pool = poolOn(await createDatabase());
    await migrate(pool, 'a', [CREATE]);
    await expect(migrate(pool, 'a', [CREATE, insert(1), 'SELECT 1 / 0'])).rejects.toThrow('division by zero');

    expect(await rowsOf(pool, 'TABLE runledger.steps')).toEqual([]);
    expect(await versionsIn(pool)).toEqual([['a', 1]]);
  });

  it('is safe when processes start together, even on a server that defaults to serializable', async () => {
    const url = await createDatabase();
    const pool = poolOn(url);
    await pool.query(
      `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_isolation = serializable`,
    );
    const slow = [CREATE, 'SELECT pg_sleep(0.2)', insert(1)];
    const migrators = [
      ['a', ...slow],
      ['a', ...slow],
      ['a', ...slow],
      ['b', 'CREATE TABLE other ()'],
    ].map((args) => launchProgram('migrator.ts', [url, ...args]));
    await Promise.all(migrators.map((migrator) => migrator.next()));
    for (const { child } of migrators) child.stdin.end();

    expect(await Promise.all(migrators.map(async ({ exited }) => (await exited)[0]))).toEqual([0, 0, 0, 0]);
    expect(await rowsOf(pool, 'TABLE runledger.steps')).toEqual([[1]]);
    expect(await versionsIn(pool)).toEqual([
      ['a', 1],
      ['a', 2],
      ['a', 3],
      ['b', 1],
    ]);
  });

  async function expectRefusal(pool, message) {
    const error = await migrate(pool, 'a', [CREATE]).catch((error) => error);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(message);
  }

  it('refuses a database that is newer than the program', async () => {
    const pool = poolOn(await createDatabase());
    await migrate(pool, 'a', [CREATE, insert(1)]);
    await expectRefusal(pool, 'holds version 2 of "a", and this program knows only version 1. Upgrade Runledger.');
  });

  it('refuses a database that is not UTF8', async () => {
    await expectRefusal(poolOn(await createDatabase('LATIN1')), 'encoding is LATIN1, and Runledger needs UTF8');
  });

  it('refuses a server that reports a version before 15', async () => {
    const pool = poolOn(await createDatabase(), { options: '-c search_path=public,pg_catalog' });
    await pool.query(`CREATE FUNCTION public.current_setting(name text) RETURNS text
      RETURN CASE name WHEN 'server_version_num' THEN '140012' ELSE pg_catalog.current_setting(name) END`);
    await expectRefusal(pool, 'The server runs PostgreSQL 14. Point DATABASE_URL at version 15 or later.');
  });

  it('says what a role lacks, and needs no more than a schema of its own', async () => {
    const url = await createDatabase();
    const limited = poolOn(url, { options: '-c role=pg_monitor' });
    await expectRefusal(limited, 'Grant it CREATE on the database');

    await poolOn(url).query('CREATE SCHEMA runledger AUTHORIZATION pg_monitor');
    await migrate(limited, 'a', [CREATE]);
    expect(await versionsIn(limited)).toEqual([['a', 1]]);
  });
});
