import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, it } from '@jest/globals';
import { createPool, holdJob, rest } from '@runledger/postgres';
import pg from 'pg';
import { createDatabase } from '../support/postgres.js';
import { afterTest, eventually, launchProgram, query } from './testing/processes.js';

async function database() {
  const url = await createDatabase();
  await query(url, 'CREATE TABLE writes (name text)');
  return { url, writes: async () => (await query(url, 'SELECT name FROM writes ORDER BY 1')).map(({ name }) => name) };
}

function contend(config, work, silenceMs = 1500) {
  const pool = createPool(config, () => {});
  const stop = new AbortController();
  const errors = [];
  const held = holdJob(pool, 'job', { signal: stop.signal, onError: (error) => errors.push(error), silenceMs }, work);
  const end = () => (stop.abort(), held);
  afterTest(() => end().then(() => void pool.end()));
  return { errors, end };
}

function holding(config) {
  const leases = [];
  const job = contend(config, async (lease) => {
    leases.push(lease);
    await rest(600_000, lease.signal);
  });
  return { ...job, leases, first: () => eventually(() => leases[0]) };
}

/** Passes bytes on to the test's own PostgreSQL until it is cut, and from then on drops them without a word. */
async function cuttableLink(url: string) {
  const { host, port, user, password, database } = new pg.Client(url);
  const sockets = [];
  let isCut = false;
  const server = createServer((near) => {
    const far = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from);
      from.on('data', (bytes) => isCut || to.write(bytes)).on('error', () => {});
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => [server.close(), ...sockets.map((socket) => socket.destroy())];
  const config = { host: '127.0.0.1', port: server.address().port, user, password, database };
  return { config, cut: () => (isCut = true), close };
}

it('passes the job on when its holder is killed', async () => {
  const { url } = await database();
  const holder = launchProgram('holder.ts', [url, 'first']);
  expect(await holder.next()).toBe('holding');
  const waiter = holding({ connectionString: url });
  await holder.stop('SIGKILL');
  expect((await waiter.first()).signal.aborted).toBe(false);
});

it.each([
  ['outside a transaction', ['first']],
  ['in a transaction', []],
  ['while it is sent an answer', ['first']],
])('takes the job from a holder that is frozen %s, and refuses its later writes', async (manner, kept) => {
  const { url, writes } = await database();
  const holder = launchProgram('holder.ts', [url, 'first', manner]);
  expect(await holder.next()).toBe('holding');
  holder.child.kill('SIGSTOP');
  afterTest(() => holder.child.kill('SIGCONT'));
  await holding({ connectionString: url }).first();
  holder.child.kill('SIGCONT');
  expect(await holder.next()).toBe('refused');
  expect(await writes()).toEqual(kept);
});

it('tells a holder that is cut off, and passes the job on', async () => {
  const { url } = await database();
  const link = await cuttableLink(url);
  const holder = holding(link.config);
  afterTest(link.close);
  const lease = await holder.first();
  link.cut();
  await holding({ connectionString: url }).first();
  await eventually(() => holder.errors.length > 0);
  expect(lease.signal.aborted).toBe(true);
});

it('leaves the job with a holder that is quiet or busy for longer than the silence, until it stops', async () => {
  const { url } = await database();
  const holder = holding({ connectionString: url });
  const { client, signal } = await holder.first();
  const waiter = holding({ connectionString: url });
  await query(url, 'SELECT pg_sleep(2)');
  await client.query('SELECT pg_sleep(2)');
  expect([signal.aborted, holder.errors, waiter.leases]).toEqual([false, [], []]);
  await holder.end();
  await waiter.first();
});

it('reports a failure of the work, and starts over', async () => {
  const { url } = await database();
  const failure = new Error('broken');
  let turns = 0;
  const job = contend({ connectionString: url }, async ({ signal }) => {
    if (++turns === 1) throw failure;
    await rest(600_000, signal);
  });
  await eventually(() => turns === 2);
  expect(job.errors).toEqual([failure]);
});
