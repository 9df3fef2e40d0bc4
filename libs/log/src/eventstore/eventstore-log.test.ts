// These run against the server that EVENTSTORE_URL names, if it is set.
import { describe, expect, it } from '@jest/globals';
import { EventStoreDBClient, jsonEvent } from '@eventstore/db-client';
import { verifyRecord } from '../chain.js';
import { PostgresLog } from '../postgres/postgres-log.js';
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
import { DamagedStreamError } from './damage.js';
import { maxAppendRecords } from './events.js';
import { anyServerUrl, newPool, newPrefix, open } from './testing/fixture.js';

async function fresh() {
  const [pool, options] = [await newPool(), { url: await anyServerUrl(), prefix: newPrefix() }];
  const texts = async () =>
    (await pool.query('SELECT text FROM runledger.parts ORDER BY 1')).rows.map(({ text }) => text);
  return { pool, options, texts, log: await open(pool, options) };
}

describe('the contract', () => describeLogContract(async () => (await fresh()).log));

describe('a shared server', () => {
  it("shows a log another process's records, and nobody else's", async () => {
    const { pool, options, log } = await fresh();
    const [same, other] = [
      await open(pool, options),
      await open(await newPool(), { ...options, prefix: `${options.prefix}x` }),
    ];
    const following = follow(log, 3);
    await write(same, 'a', fact(), output());
    await write(other, 'a', ...Array(1200).fill({ data: {} }));
    const { position } = await write(same, 'a', output());
    await write(other, 'b', ...Array(1200).fill({ data: {} }));

    expect(namesOf(await following)).toEqual(['a@1', 'a@2', 'a@3']);
    expect(await (await open(pool, options)).lastPosition()).toBe(position);
    // This process has not read the stream, so it must look up where its last data is.
    await appendAt(log, 'a', 3, output());
    expect(revisionsOf((await same.load('a', 0)).records)).toEqual([1]);
  });
});

describe('a large append', () => {
  it('is committed whole, although its headers and data pass the limit of the server', async () => {
    const { log, pool } = await fresh();
    const drafts = Array.from({ length: 1000 }, (_, n) => ({
      data: { n, id: '😀'.repeat(n === 1 ? 300_000 : 500) },
      content: 'x'.repeat(8000),
    }));
    const { records } = await write(log, 'a', ...drafts);
    const stored = await log.readStream('a', wholeStream);

    expect(stored.map(({ hash }) => hash)).toEqual(records.map(({ hash }) => hash));
    expect(stored.filter((one, i) => !one.content || !verifyRecord(stored[i - 1]?.hash ?? log.id, one))).toEqual([]);
    expect((await log.load('a', 0)).records.map(({ data }) => data?.n)).toEqual(drafts.map(({ data }) => data.n));
    await write(log, 'a', erasure(2, 1000));
    await log.erase('a', 1001);
    expect(await log.readRevisions('a', [2, 999, 1000])).toEqual([
      { ...stored[1], content: null },
      stored[998],
      { ...stored[999], content: null },
    ]);
    await pool.query(`UPDATE runledger.parts SET text = replace(text, '"n":1}', '"n":7}') WHERE revision = 2`);
    await expect(log.load('a', 0)).rejects.toThrow(DamagedStreamError);
  });

  it('may hold as many records as stated, and no more', async () => {
    const { log } = await fresh();
    await expect(appendAt(log, 'a', 0, ...Array(maxAppendRecords + 1).fill({}))).rejects.toThrow('at most 7142');
    expect((await appendAt(log, 'a', 0, ...Array(maxAppendRecords).fill({}))).outcome).toBe('committed');
  });
});

describe('content', () => {
  it('never reaches EventStoreDB', async () => {
    const { log, options } = await fresh();
    const { records } = await write(log, 'a', output('private words'));
    const events = [];
    for await (const { event } of EventStoreDBClient.connectionString(options.url).readStream(`${options.prefix}.a`))
      events.push(event?.data);
    const { header, commitment, hash } = records[0];
    expect(events).toEqual([{ format: 1, lastData: 0, body: { header, data: null, commitment, hash } }]);
  });

  it('is removed when its append loses, but not when the same records had already won', async () => {
    const { log, texts } = await fresh();
    const won = chain('a', { revision: 0, hash: log.id }, [output('won'), output('won too')]);
    await log.append('a', 0, won);
    const results = [
      await appendAt(log, 'a', 0, output('lost')),
      await appendAt(log, 'a', 1, ...Array(4).fill(output('lost'))),
      await log.append('a', 0, won),
    ];
    expect(results).toEqual(Array(3).fill({ outcome: 'conflict' }));
    expect(await texts()).toEqual(['"won too"', '"won"']);
  });

  it('stays erased when its records are sent again', async () => {
    const { log } = await fresh();
    const { records } = await write(log, 'a', output(), erasure(1));
    await log.erase('a', 2);
    await log.append('a', 0, records);
    expect((await log.readAll(wholeLog)).records.map(({ content }) => content)).toEqual([null, null]);
  });
});

describe('pairing', () => {
  it('gives one id to processes that start together, and a given id to a new log', async () => {
    const [pool, options] = [await newPool(), { url: await anyServerUrl(), prefix: newPrefix() }];
    const logs = await Promise.all([0, 1, 2].map(() => open(pool, options)));
    expect(new Set(logs.map(({ id }) => id)).size).toBe(1);

    const { id } = logs[0];
    const [copyPool, copyOptions] = [await newPool(), { ...options, prefix: newPrefix() }];
    await expect(open(copyPool, copyOptions, { id, mustExist: true })).rejects.toThrow('holds no log');
    expect((await open(copyPool, copyOptions, { id })).id).toBe(id);
    await expect(open(pool, options, { id: 'a'.repeat(64) })).rejects.toThrow(`holds log ${id}`);
  });

  it('refuses another database, another prefix and another store, and leaves each as it was', async () => {
    const { pool, options } = await fresh();
    const other = await newPool();
    await expect(open(other, options)).rejects.toThrow('keeps its content in another PostgreSQL database');
    await expect(open(pool, { ...options, prefix: newPrefix() })).rejects.toThrow(`the prefix ${options.prefix}`);
    await expect(PostgresLog.open(pool)).rejects.toThrow('kept in EventStoreDB, not in PostgreSQL');
    await (await PostgresLog.open(other)).close();
    await expect(open(other, options)).rejects.toThrow('kept in PostgreSQL, not in EventStoreDB');
    await open(pool, options);
  });

  it("refuses a prefix that names another program's stream, or is not a word", async () => {
    const [pool, url, prefix] = [await newPool(), await anyServerUrl(), newPrefix()];
    const client = EventStoreDBClient.connectionString(url);
    await client.appendToStream(prefix, jsonEvent({ type: 'other', data: {} }));
    await client.dispose();
    await expect(open(pool, { url, prefix })).rejects.toThrow('set EVENTSTORE_PREFIX');
    await expect(open(pool, { url, prefix: '$a.b' })).rejects.toThrow('EVENTSTORE_PREFIX must be');
  });
});
