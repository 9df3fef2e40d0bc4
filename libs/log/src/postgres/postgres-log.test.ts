import { afterEach, describe, expect, it } from '@jest/globals';
import { createPool } from '@runledger/postgres';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { createDatabase } from '../../../../test/support/postgres.js';
import { verifyRecord } from '../chain.js';
import { UnknownFormatError } from '../guards.js';
import { LogUnavailableError } from '../log.js';
import { describeLogContract } from '../testing/log-contract.js';
import {
  appendAt,
  chain,
  erasure,
  fact,
  follow,
  namesOf,
  output,
  revisionsOf,
  wholeLog,
  wholeStream,
  write,
} from '../testing/records.js';
import { PostgresLog } from './postgres-log.js';

const cleanUps: (() => Promise<void> | void)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

function connect(url: string, config: pg.PoolConfig = {}) {
  const pool = createPool({ connectionString: url, ...config }, () => undefined);
  cleanUps.push(() => pool.end());
  return pool;
}

async function open(givenUrl?: string, config?: pg.PoolConfig) {
  const url = givenUrl ?? (await createDatabase());
  const pool = connect(url, config);
  const log = await PostgresLog.open(pool);
  cleanUps.push(() => log.close());
  return { url, pool, log, database: new URL(url).pathname.slice(1) };
}

async function session(pool: pg.Pool) {
  const client = await pool.connect();
  cleanUps.push(() => client.release(true));
  return client;
}

const blocked = `FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;

async function untilBlocked(pool: pg.Pool, count: number) {
  while ((await pool.query(`SELECT ${blocked}`)).rowCount !== count) await sleep(10);
}

/** Runs `body` as each record's transaction commits. */
function atCommit(pool: pg.Pool, body: string) {
  return pool.query(`
    CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NULL; END $$;
    CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON runledger.records INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION at_commit()`);
}

describe('the contract', () => describeLogContract(async () => (await open()).log));

describe('a given id', () => {
  it('is taken by a new log, and never by one that exists', async () => {
    const pool = connect(await createDatabase());
    const [id, other] = ['a'.repeat(64), 'b'.repeat(64)];
    await expect(PostgresLog.open(pool, { id: other, mustExist: true })).rejects.toThrow('holds no log');
    await expect(PostgresLog.open(pool, { id: 'short' })).rejects.toThrow(RangeError);
    for (const wanted of [{ id }, { id, mustExist: true }, {}]) {
      const log = await PostgresLog.open(pool, wanted);
      await log.close();
      expect(log.id).toBe(id);
    }
    await expect(PostgresLog.open(pool, { id: other })).rejects.toThrow(`holds log ${id}, not ${other}`);
  });
});

describe('several stores', () => {
  it('agree on the id when they start together, and another log has another', async () => {
    const url = await createDatabase();
    const [first, second, other] = await Promise.all([open(url), open(url), open()]);
    expect(second.log.id).toBe(first.log.id);
    expect(other.log.id).not.toBe(first.log.id);
  });

  it('never lose, double or reorder a record, and a follower misses none', async () => {
    const { url, pool, log: follower, database } = await open();
    await pool.query(`ALTER DATABASE ${database} SET default_transaction_isolation = serializable`);
    const stores = [(await open(url)).log, (await open(url)).log];
    const following = follow(follower, 400);
    const acknowledged: string[] = [];
    const writers = Array.from({ length: 16 }, async (_, writer) => {
      const [log, stream] = [stores[writer % 2], `s${writer >> 1}`];
      for (let written = 0; written < 25;) {
        const head = (await log.load(stream, 0)).head ?? { revision: 0, hash: log.id };
        const records = chain(stream, head, [output()]);
        const result = await log.append(stream, head.revision, records);
        if (result.outcome === 'conflict') continue;
        acknowledged.push(`${result.position} ${records[0].hash}`);
        written++;
      }
    });
    await Promise.all(writers);

    const seen = await following;
    expect(seen.map(({ position, hash }) => `${position} ${hash}`)).toEqual(acknowledged.sort());
    const heads = new Map<string, string>();
    for (const record of seen) {
      expect(verifyRecord(heads.get(record.header.stream) ?? follower.id, record)).toBe(true);
      heads.set(record.header.stream, record.hash);
    }
  });

  it('let no commit overtake a stalled one, while reads go on', async () => {
    const { url, pool, log } = await open();
    const other = (await open(url)).log;
    await atCommit(pool, `IF NEW.stream = runledger.stream_key('slow') THEN PERFORM pg_advisory_xact_lock(1); END IF`);
    const gate = await session(pool);
    await gate.query('SELECT pg_advisory_lock(1)');
    const slow = appendAt(log, 'slow', 0, output());
    await untilBlocked(pool, 1);
    const quick = appendAt(other, 'quick', 0, output());
    await untilBlocked(pool, 2);

    expect(await other.readAll(wholeLog)).toEqual({ records: [], position: '', atEnd: true });
    await gate.query('SELECT pg_advisory_unlock(1)');
    await Promise.all([slow, quick]);
    expect(namesOf((await log.readAll(wholeLog)).records)).toEqual(['slow@1', 'quick@1']);
  });

  it('are not held up by an unrelated open transaction', async () => {
    const { pool, log } = await open();
    await (await session(pool)).query('BEGIN; SELECT pg_current_xact_id() FROM runledger.log; TABLE runledger.records');
    await write(log, 'a', output());
    expect(namesOf(await follow(log, 1))).toEqual(['a@1']);
  });
});

describe('commits', () => {
  it('are shared by appends that arrive together, as queries are by loads', async () => {
    const { pool, log } = await open();
    const streams = Array.from({ length: 50 }, (_, index) => `s${index}`);
    await Promise.all(streams.map((stream) => appendAt(log, stream, 0, output())));
    expect((await pool.query('SELECT DISTINCT xmin::text FROM runledger.records')).rowCount).toBe(1);

    let queries = 0;
    pool.on('acquire', () => queries++);
    await Promise.all(streams.map((stream) => log.load(stream, 0)));
    expect(queries).toBe(1);
  });

  it('are synchronous whatever the session says', async () => {
    const { pool, log } = await open();
    await pool.query('CREATE TABLE seen (setting text)');
    await atCommit(
      pool,
      `INSERT INTO seen VALUES (current_setting('synchronous_commit')); SET synchronous_commit = off`,
    );
    await write(log, 'a', output());
    await write(log, 'a', output());
    expect((await pool.query('TABLE seen')).rows).toEqual([{ setting: 'on' }, { setting: 'on' }]);
  });

  it('go on while readers hold the whole pool', async () => {
    const { pool, log } = await open(undefined, { max: 1 });
    await session(pool);
    expect((await appendAt(log, 'a', 0, output())).outcome).toBe('committed');
  });
});

describe('an outage', () => {
  it('fails what is under way as unavailable, and the next call works', async () => {
    const { pool, log } = await open();
    const locker = await session(pool);
    await locker.query('BEGIN; LOCK TABLE runledger.records');
    const calls = Promise.allSettled([appendAt(log, 'a', 0, output()), log.load('a', 0), log.readAll(wholeLog)]);
    await untilBlocked(pool, 3);
    await pool.query(`SELECT pg_terminate_backend(pid) ${blocked}`);

    expect(await calls).toEqual(Array(3).fill({ status: 'rejected', reason: expect.any(LogUnavailableError) }));
    await locker.query('ROLLBACK');
    await write(log, 'a', output());
    expect(namesOf((await log.readAll(wholeLog)).records)).toEqual(['a@1']);
  });

  it('is outlasted by a wait', async () => {
    const { url, pool, log } = await open();
    const locker = await session(pool);
    await locker.query('BEGIN; LOCK TABLE runledger.records');
    const following = follow(log, 1);
    await untilBlocked(pool, 1);
    await pool.query(`SELECT pg_terminate_backend(pid) ${blocked}`);
    await locker.query('ROLLBACK');
    await write((await open(url)).log, 'a', output());
    expect(namesOf(await following)).toEqual(['a@1']);
  });
});

describe('the database', () => {
  const erase = 'UPDATE runledger.records SET content = NULL, salt = NULL';

  it.each(['origin', 'replica'])('refuses every change but a recorded erasure, as %s', async (role) => {
    const { pool, log } = await open();
    await write(log, 'a', output(), fact(), fact({ revisions: [2] }), erasure(1, 5), output());
    await write(log, 'b', output());
    const before = await log.readAll(wholeLog);
    const owner = await session(pool);
    await owner.query(`SET session_replication_role = ${role}`);
    const changes = ['position = 9', 'stream = gen_random_uuid()', 'revision = 9', 'format = 2', `hash = ''`];
    changes.push('commitment = NULL', `header = '{}'`, `data = '{}'`);

    for (const sql of [
      'DELETE FROM runledger.records',
      'TRUNCATE runledger.records',
      `UPDATE runledger.log SET id = 'other'`,
      'DELETE FROM runledger.log',
      'TRUNCATE runledger.log',
      `UPDATE runledger.records SET content = '"other"', salt = NULL WHERE position = 1`,
      'UPDATE runledger.records SET content = NULL WHERE position = 1',
      ...changes.map((change) => `${erase}, ${change} WHERE position = 1`),
      ...['2', '5', '6', '1, 2'].map((positions) => `${erase} WHERE position IN (${positions})`),
      `INSERT INTO runledger.records TABLE runledger.records
       ON CONFLICT (position) DO UPDATE SET content = NULL, salt = NULL`,
    ]) {
      await expect(owner.query(sql).then(() => sql)).rejects.toThrow('is append-only');
    }
    expect(await log.readAll(wholeLog)).toEqual(before);
    expect((await owner.query(`${erase} WHERE position = 1`)).rowCount).toBe(1);
  });

  it('may hold records of a newer format, which are refused without failing other loads', async () => {
    const { pool, log } = await open();
    await write(log, 'old', fact());
    await pool.query(`INSERT INTO runledger.records (position, stream, revision, format, hash, header, data)
      VALUES (2, runledger.stream_key('new'), 1, 2, '', 'not JSON', '{}')`);
    const reads = await Promise.allSettled([
      log.load('old', 0).then(({ records }) => namesOf(records)),
      log.load('new', 1),
      log.readStream('new', wholeStream),
      log.readOutlines('new', wholeStream),
      log.readRevisions('new', [1]),
      log.readAll(wholeLog),
      log.readAllData(wholeLog),
    ]);
    const refused = { status: 'rejected', reason: new UnknownFormatError(2) };
    expect(reads).toEqual([{ status: 'fulfilled', value: ['old@1'] }, ...Array(6).fill(refused)]);
  });
});

describe('the cost of a read', () => {
  /** The work done on the pool's only connection. Its counters are reset between transactions, so one is held open. */
  async function count(pool: pg.Pool, counter: string, work: () => Promise<unknown>) {
    const read = async () => Number((await pool.query(`SELECT (${counter}) AS n`)).rows[0].n);
    await pool.query('BEGIN');
    const before = await read();
    await work();
    const used = (await read()) - before;
    await pool.query('COMMIT');
    return used;
  }

  it('does not grow with the log, under plans made while it was tiny', async () => {
    const { pool, log } = await open(undefined, { max: 1 });
    const readEveryWay = async () => {
      await log.load('a', 0);
      await log.readStream('a', { ...wholeStream, limit: 2 });
      await log.readOutlines('a', { afterRevision: 1, limit: 2 });
      await log.readRevisions('a', [1, 9000]);
      await log.readAll({ ...wholeLog, limit: 2 });
      await log.readAllData(wholeLog);
    };
    await pool.query('ALTER TABLE runledger.records SET (autovacuum_enabled = off)');
    await write(log, 'a', fact());
    await pool.query('ANALYZE runledger.records');
    for (let turn = 0; turn < 10; turn++) await readEveryWay();
    await write(log, 'a', ...Array(10_000).fill(output()));

    const rowsRead = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
      WHERE relnamespace = 'runledger'::regnamespace`;
    const rows = await count(pool, rowsRead, readEveryWay);
    expect(rows).toBeGreaterThan(0);
    expect(rows).toBeLessThan(30);
  });

  it('does not include content that is left off the page', async () => {
    const { pool, log } = await open(undefined, { max: 1 });
    await pool.query('ALTER TABLE runledger.records ALTER content SET STORAGE EXTERNAL');
    await write(log, 'a', ...Array(50).fill(output('x'.repeat(99_998))));
    const valuesFetched = `SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_index
      WHERE indrelid = (SELECT reltoastrelid FROM pg_class WHERE oid = 'runledger.records'::regclass)`;

    const fetched = await count(pool, valuesFetched, async () => {
      expect(revisionsOf(await log.readStream('a', { ...wholeStream, maxBytes: 300_000 }))).toEqual([1, 2, 3]);
      expect(revisionsOf((await log.readAll({ ...wholeLog, maxBytes: 200_000 })).records)).toEqual([1, 2]);
      expect(await log.readOutlines('a', wholeStream)).toHaveLength(50);
    });
    expect(fetched).toBe(5);
  });
});
