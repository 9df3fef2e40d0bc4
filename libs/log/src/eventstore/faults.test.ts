// The real client against the stand-in. These show how faults are handled, not that a real server produces them so.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { inspect } from 'node:util';
import { EventStoreDBClient, jsonEvent, WrongExpectedVersionError } from '@eventstore/db-client';
import { describe, expect, it, jest } from '@jest/globals';
import { SetupError } from '@runledger/postgres';
import { temporaryFolder } from '../../../../test/support/server.js';
import { UnknownFormatError } from '../guards.js';
import { LogUnavailableError, MisfiledRecordError } from '../log.js';
import {
  appendAt,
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
import { Database } from './testing/database.js';
import { newPool, open, startStandIn } from './testing/fixture.js';
import type { Fault } from './testing/stand-in.js';

const patient = { callMs: 500, retryMs: 30_000 };
const oneAttempt = { callMs: 30_000, retryMs: 0 };

async function fresh(timing = patient, nodes = 1) {
  const [pool, server] = [await newPool(), await startStandIn({ nodes })];
  const options = { url: `${server.url}&gossipTimeout=1`, timing };
  return { pool, server, options, log: await open(pool, options) };
}

const faults: Fault[] = [
  'unavailable before',
  'unavailable after',
  'timeout before',
  'timeout after',
  'silence before',
  'silence after',
];

describe('a failed call', () => {
  it.each(faults)('is sent again, and nothing is doubled or cut short: %s', async (fault) => {
    const { log, server } = await fresh();
    server.faults.append.push(fault);
    const result = await appendAt(log, 'a', 0, fact(), output(), fact());
    server.faults.read.push(fault);
    const stored = await log.readStream('a', wholeStream);

    expect(namesOf(stored)).toEqual(['a@1', 'a@2', 'a@3']);
    expect(result).toEqual({ outcome: 'committed', position: stored[2].position });
    expect(server.faults).toEqual({ append: [], read: [] });
  });

  it('commits no part of an append whose connection is cut halfway', async () => {
    const { server, pool } = await fresh();
    let room = 100_000;
    const proxy = createServer((client) => {
      const upstream = connect(server.ports[0], '127.0.0.1');
      pipeline(client, upstream, client, () => undefined);
      client.on('data', ({ length }) => room > 0 && (room -= length) <= 0 && client.destroy());
    }).listen(0, '127.0.0.1');
    await once(proxy.unref(), 'listening');
    const log = await open(pool, { url: `esdb://127.0.0.1:${proxy.address().port}?tls=false` });

    expect((await appendAt(log, 'a', 0, ...Array(1000).fill({}))).outcome).toBe('committed');
    expect([room <= 0, (await log.load('a', 0)).head?.revision]).toEqual([true, 1000]);
  });

  it('leaves the outcome unknown once the time is up, and a record that was committed has its content', async () => {
    const { log, server } = await fresh(oneAttempt);
    server.faults.append.push('unavailable after');
    await expect(appendAt(log, 'a', 0, output('kept'))).rejects.toThrow(LogUnavailableError);
    expect((await log.readStream('a', wholeStream)).map(({ content }) => content?.text)).toEqual(['"kept"']);
  });

  it('leaves no copy of the content after an erasure', async () => {
    const { log, server, pool } = await fresh(oneAttempt);
    await write(log, 'a', ...Array(1997).fill({}));
    server.faults.append.push('timeout before');
    await expect(appendAt(log, 'a', 1997, ...Array(9).fill(output('secret')))).rejects.toThrow(LogUnavailableError);
    await write(log, 'a', output('secret'), erasure(1998));
    // This one may yet be committed, so its content must stay.
    server.faults.append.push('timeout before');
    await expect(appendAt(log, 'a', 1999, output('unsettled'))).rejects.toThrow(LogUnavailableError);
    await log.erase('a', 1999);
    const { rows } = await pool.query('SELECT text FROM runledger.parts WHERE salt IS NOT NULL');
    expect(rows).toEqual([{ text: '"unsettled"' }]);
  });

  it('appends no event when PostgreSQL does not take the content', async () => {
    const { log, pool } = await fresh();
    await pool.query('ALTER TABLE runledger.parts ADD CHECK (false)');
    await expect(appendAt(log, 'a', 0, output())).rejects.toThrow('check constraint');
    expect((await log.load('a', 0)).head).toBeNull();
  });
});

describe('a cluster', () => {
  it.each(['steps down', 'stops', 'freezes'])('loses and doubles nothing when its leader %s', async (change) => {
    const { log, server, pool, options } = await fresh(patient, 3);
    const following = follow(await open(pool, options), 80);
    const writers = ['a', 'b', 'c', 'd'].map(async (stream) => {
      for (let revision = 0; revision < 20; revision++) {
        if (stream === 'a' && revision === 10) {
          server.leader = 2;
          if (change === 'stops') server.stopNode(0);
          if (change === 'freezes') server.frozen.add(0);
        }
        expect((await appendAt(log, stream, revision, fact())).outcome).toBe('committed');
        expect((await log.load(stream, revision)).head?.revision).toBe(revision + 1);
      }
    });
    await Promise.all(writers);
    const { records } = await log.readAll(wholeLog);
    expect(new Set(namesOf(records)).size).toBe(80);
    expect(await following).toEqual(records);
  });
});

describe('an outage', () => {
  it('is reported as one, and outlasted by a wait', async () => {
    const { log, server, pool, options } = await fresh(oneAttempt);
    const woken = log.waitForRecords('', new AbortController().signal);
    server.stopNode(0);
    await expect(log.load('a', 0)).rejects.toThrow(LogUnavailableError);
    await expect(appendAt(log, 'a', 0, output())).rejects.toThrow(LogUnavailableError);
    await server.startNode(0);
    await write(await open(pool, { ...options, timing: patient }), 'a', output());
    await woken;
    expect(namesOf((await log.readAll(wholeLog)).records)).toEqual(['a@1']);
  });

  it('does not end the process when a call fails during a search for the leader that fails too', async () => {
    const [pool, server] = [await newPool(), await startStandIn({ nodes: 2 })];
    const log = await open(pool, { url: `${server.url}&maxDiscoverAttempts=3`, timing: oneAttempt });
    server.faults.read.push('silence before', 'unavailable before');
    const hanging = log.load('a', 0).catch((error) => error);
    await expect(log.load('b', 0)).rejects.toThrow(LogUnavailableError);
    await setImmediate();
    const searching = log.load('c', 0).catch((error) => error);
    server.stop();
    expect([await hanging, await searching]).toEqual(Array(2).fill(expect.any(LogUnavailableError)));
    // Jest fails a test during which a rejection goes unhandled.
    await setImmediate();
  });

  it('does not end in an empty ledger when the server comes back without its data', async () => {
    const { log, server, pool, options } = await fresh();
    await write(log, 'a', fact());
    server.faults.read.push('unavailable before');
    server.database = new Database();
    await expect(log.load('a', 0)).rejects.toThrow('does not hold this log');
    await expect(appendAt(log, 'b', 0, output())).rejects.toThrow('does not hold this log');
    await expect(open(pool, options)).rejects.toThrow("does not hold the database's log");
  });
});

describe('a stream that someone else changed', () => {
  it.each(['deleted', 'truncated', 'tombstoned'])('is not taken for a shorter one: %s', async (change) => {
    const { log, server } = await fresh();
    await write(log, 'a', fact(), output(), fact());
    if (change === 'tombstoned') server.database.tombstone('runledger.a');
    else server.database.truncate('runledger.a', change === 'truncated' ? 1 : undefined);

    await expect(log.load('a', 0)).rejects.toThrow(DamagedStreamError);
    await expect(log.readStream('a', wholeStream)).rejects.toThrow(DamagedStreamError);
    await expect(appendAt(log, 'a', 0, fact())).rejects.toThrow(DamagedStreamError);
    await write(log, 'b', fact());
    expect(namesOf((await log.readAll(wholeLog)).records)).toEqual(['a@1', 'a@2', 'a@3', 'b@1']);
  });

  it("is refused when it holds a copy of another stream's event", async () => {
    const { log, server } = await fresh();
    await write(log, 'a', fact());
    server.database.append('runledger.b', 'any', server.database.all.slice(-1));
    await expect(log.load('b', 0)).rejects.toThrow(MisfiledRecordError);
  });

  it('is refused when it holds a newer format', async () => {
    const { log, server } = await fresh();
    server.database.writeJson('runledger.a', 'record', { format: 2 });
    await expect(log.load('a', 0)).rejects.toThrow(UnknownFormatError);
  });
});

describe('the cost of a load', () => {
  it('does not grow with plain output', async () => {
    const { log, server } = await fresh(oneAttempt);
    for (let turn = 0; turn < 3; turn++) await write(log, 'a', fact(), fact(), ...Array(998).fill({}));
    Object.assign(server.counts, { read: 0, eventsSent: 0 });
    expect(revisionsOf((await log.load('a', 0)).records)).toEqual([1, 2, 1001, 1002, 2001, 2002]);
    expect(server.counts).toMatchObject({ read: 4, eventsSent: 1 + 32 + 32 + 2 });
  });
});

describe('the stand-in', () => {
  it("serves the client's own BatchAppend too, in chunks", async () => {
    const client = EventStoreDBClient.connectionString((await startStandIn()).url);
    const events = [1, 2].map((n) => jsonEvent({ type: 'other', data: { n } }));
    const append = (sent) =>
      client.appendToStream('other', sent, { expectedRevision: 'no_stream', batchAppendSize: 1 });
    expect([await append(events), await append(events)]).toMatchObject(Array(2).fill({ nextExpectedRevision: 1n }));
    await expect(append(events.slice(1))).rejects.toThrow(WrongExpectedVersionError);
    await client.dispose();
  });
});

describe('credentials', () => {
  it('are sent over TLS, and a lack of rights is named at the start', async () => {
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(temporaryFolder(), name));
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in'.split(' ');
    execFileSync('openssl', [...request, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert], {
      stdio: 'ignore',
    });
    const secure = { key: readFileSync(key), cert: readFileSync(cert), login: 'app:p@ss:/?' };
    const [pool, server] = [await newPool(), await startStandIn({ secure })];
    const as = (password: string) => ({
      url: `kurrentdb://app:${encodeURIComponent(password)}@127.0.0.1:${server.ports[0]}/?tlsCAFile=${cert}`,
    });

    await expect(open(pool, as('wrong'))).rejects.toThrow('denied access');
    await write(await open(pool, as('p@ss:/?')), 'a', output());
    server.forbidden.add('$all');
    await expect(open(pool, as('p@ss:/?'))).rejects.toThrow('may read $all');
  });

  it('reach no message, however the URL is malformed', async () => {
    const [pool, { ports }] = [await newPool(), await startStandIn()];
    const warn = jest.spyOn(console, 'warn');
    const address = `127.0.0.1:${ports[0]}`;
    for (const url of [
      `http://app:hunter2@${address}`,
      'esdb://app:hunter2',
      `esdb://hunter2@${address}`,
      `esdb://app:hunter2%@${address}`,
      `esdb://app:hunter2@${address}?tls=hunter2`,
      `esdb://${address}?password=hunter2`,
      `esdb://app:hunter2@${address}?tlsCAFile=/missing`,
    ]) {
      const error = await open(pool, { url }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(SetupError);
      expect(inspect(error)).not.toContain('hunter2');
    }
    expect(warn).not.toHaveBeenCalled();
  });
});
