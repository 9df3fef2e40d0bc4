import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { createPool, isUnavailable, transaction } from '@runledger/postgres';
import { createDatabase } from '../support/postgres.js';
import { afterTest, eventually, query, temporaryFolder } from './testing/processes.js';

function poolOn(config) {
  const errors = [];
  const pool = createPool(config, (error) => errors.push(error));
  afterTest(() => pool.end());
  return { pool, errors };
}

async function database() {
  const config = { connectionString: await createDatabase() };
  await query(config, 'CREATE TABLE numbers (n integer)');
  const dropConnections = () =>
    query(
      config,
      `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name = 'runledger'`,
    );
  return { config, dropConnections, ...poolOn(config) };
}

const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It succeeded.')),
    (error) => error,
  );

describe('a pool', () => {
  it("overrides a server's default isolation and asynchronous commit", async () => {
    const options = '-c default_transaction_isolation=serializable -c synchronous_commit=off';
    const { pool } = poolOn({ connectionString: await createDatabase(), options });
    const { rows } = await pool.query(
      "SELECT current_setting('transaction_isolation') AS isolation, current_setting('synchronous_commit') AS commit",
    );
    expect(rows).toEqual([{ isolation: 'read committed', commit: 'on' }]);
  });

  it('reports a lost idle connection and carries on', async () => {
    const { pool, errors, dropConnections } = await database();
    await pool.query('SELECT');
    await dropConnections();

    expect(isUnavailable(await eventually(() => errors[0]))).toBe(true);
    expect((await pool.query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);
  });

  it('survives losing a connection that is checked out', async () => {
    const { pool, dropConnections } = await database();
    const lost = transaction(pool, async (client) => {
      await client.query('INSERT INTO numbers VALUES (1)');
      await Promise.all([new Promise((resolve) => client.on('end', resolve)), dropConnections()]);
    });

    expect(isUnavailable(await failureOf(lost))).toBe(true);
    expect((await pool.query('TABLE numbers')).rows).toEqual([]);
  });
});

describe('a transaction', () => {
  it('commits its work, or none of it', async () => {
    const { pool } = await database();
    const insert = (n, then) =>
      transaction(pool, (client) => client.query('INSERT INTO numbers VALUES ($1)', [n]).then(() => then(client)));

    expect(await insert(1, () => 'result')).toBe('result');
    await expect(insert(2, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    await expect(insert(3, (client) => client.query('SELECT 1 / 0').catch(() => {}))).rejects.toThrow('rolled back');
    expect((await pool.query('TABLE numbers')).rows).toEqual([{ n: 1 }]);
    expect([pool.totalCount, pool.idleCount]).toEqual([1, 1]);
  });
});

describe('isUnavailable', () => {
  it('is true of a socket that is gone', async () => {
    expect(isUnavailable(await failureOf(poolOn({ host: temporaryFolder() }).pool.query('SELECT')))).toBe(true);
  });

  it.each([
    ['hangs up', (socket) => socket.destroy()],
    ['never answers', (socket) => socket.resume()],
  ])('is true of a server that %s', async (_, onConnection) => {
    const server = createServer(onConnection).listen(0, '127.0.0.1');
    afterTest(() => server.close());
    await once(server, 'listening');
    const { pool } = poolOn({ host: '127.0.0.1', port: server.address().port, connectionTimeoutMillis: 200 });
    expect(isUnavailable(await failureOf(pool.query('SELECT')))).toBe(true);
  });

  it.each([
    ['SET TRANSACTION READ ONLY; INSERT INTO numbers VALUES (1)', true],
    ['DO $$ BEGIN RAISE disk_full; END $$', true],
    ['DO $$ BEGIN RAISE cannot_connect_now; END $$', true],
    ['SELECT pg_terminate_backend(pg_backend_pid())', true],
    ['DO $$ BEGIN RAISE unique_violation; END $$', false],
    ['DO $$ BEGIN RAISE protocol_violation; END $$', false],
    ['SELEKT', false],
  ])('of `%s` is %s', async (statement, expected) => {
    const { pool } = await database();
    expect(isUnavailable(await failureOf(pool.query(statement)))).toBe(expected);
  });

  it('is false of what is not about the database', async () => {
    const missingFile = await failureOf(readFile(`${temporaryFolder()}/missing`));
    expect([missingFile, new TypeError('x'), undefined].map(isUnavailable)).toEqual([false, false, false]);
  });
});
