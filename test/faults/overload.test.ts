import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { afterEach, beforeAll, expect, it } from '@jest/globals';
import { Runledger } from '@runledger/client';
import { expectWithinCap, smallHeap } from '../api/testing/memory.js';
import { scrape } from '../api/testing/metrics.js';
import { eventOfBytes, withValue } from '../api/testing/oversized.js';
import { childrenOf, itOnLinux, postmasterOf, signalAll } from '../postgres/testing/processes.js';
import { Api, eventually, range } from '../support/api.js';
import { startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';

const mebibyte = 1024 * 1024;
const sockets: Socket[] = [];
let server: TestServer;
let admin: Api;

beforeAll(async () => {
  server = await startServer({ env: smallHeap });
  admin = new Api(server);
});

afterEach(() => {
  for (const socket of sockets.splice(0)) socket.destroy();
});

/** Sends the head of a request, and reads nothing. */
async function open(line: string, header = 'accept: */*') {
  const socket = connect(server.port, '127.0.0.1').on('error', () => undefined);
  sockets.push(socket);
  await once(socket, 'connect');
  socket.write(`${line} HTTP/1.1\r\nhost: test\r\nauthorization: Bearer ${server.token}\r\n${header}\r\n\r\n`);
  return socket;
}

const metric = async (name: string) => (await scrape(admin))[`runledger_${name}`];

it('refuses what it cannot serve with Retry-After, within its memory, and recovers by itself', async () => {
  const runs = await Promise.all(range(80).map(() => startRun(admin)));
  // Cheap to send, and costly to parse and keep.
  const heavy = `[${'{},'.repeat(40_000)}{}]`;
  const stored = runs.map(() => 0);
  const refusals = [];
  const served = () => stored.reduce((sum, count) => sum + count);
  const flood = runs.map(async (run, index) => {
    while (served() < 15 || refusals.length < 9 * served()) {
      const { status, code, headers } = await run.appendRaw(withValue(run, stored[index] + 1, heavy));
      if (status === 200) stored[index]++;
      else refusals.push(`${status} ${code}, Retry-After ${headers.get('retry-after')}`);
      // A flood that is never refused must end, and fail.
      if (served() > 1000) return;
    }
  });
  await eventually(() => expect(refusals).not.toEqual([]));
  await Promise.all([admin.ok('ready'), admin.ok('metrics'), ...flood]);

  expect(new Set(refusals)).toEqual(new Set(['503 overloaded, Retry-After 1']));
  expectWithinCap(server.pid);
  expect(await metric('admitted_bytes')).toBe(0);
  for (const [index, run] of runs.entries())
    expect((await run.append(run.event(stored[index] + 1))).body.acks[0].disposition).toBe('committed');
}, 180_000);

itOnLinux(
  'refuses small requests too while its database is frozen, and serves the rest once it thaws',
  async () => {
    const own = await startServer({ databaseUrl: null, env: smallHeap });
    const runs = await Promise.all(range(10).map(() => startRun(new Api(own))));
    const postgres = [postmasterOf(own.dataDir), ...childrenOf(postmasterOf(own.dataDir))];
    const [sent, statuses] = [[], new Set()];
    signalAll(postgres, 'SIGSTOP');
    try {
      while (!statuses.has('overloaded') && sent.length < 3000) {
        sent.push(
          ...[...runs, ...runs].map((run) => run.append(run.event(1)).then(({ code }) => statuses.add(code ?? 'ok'))),
        );
        await new Api(own).ok('health');
      }
    } finally {
      signalAll(postgres, 'SIGCONT');
    }
    await Promise.all(sent);
    expect([...statuses]).toEqual(expect.arrayContaining(['overloaded', 'ok']));
    for (const run of runs) expect(await run.events()).toEqual([run.event(1)]);
    expectWithinCap(own.pid);
  },
  180_000,
);

it('serves small requests while large uploads stall, and takes their memory back when they hang up', async () => {
  const run = await startRun(admin);
  for (let uploads = 0; uploads < 6; uploads++) {
    const socket = await open(`POST /v1/runs/${run.id}/events`, `content-length: ${8 * mebibyte}`);
    await new Promise((sent) => socket.write(Buffer.alloc(3 * mebibyte, ' '), sent));
  }
  await eventually(async () =>
    expect((await run.appendRaw(eventOfBytes(run, 9, mebibyte).padEnd(2 * mebibyte))).code).toBe('overloaded'),
  );
  await eventually(async () => expect((await run.append(run.event(1))).status).toBe(200));
  for (const socket of sockets) socket.destroy();
  await eventually(async () => expect(await metric('admitted_bytes')).toBe(0));
});

it('does not count long polls as load', async () => {
  const [runs, waits] = [[], []];
  const body = { generation: 1, waitMs: 60_000 };
  // Were they counted, these would take more than the whole budget.
  while (waits.length < 900) {
    const run = await startRun(admin);
    runs.push(run);
    waits.push(...range(30).map(() => admin.call('heartbeat', { params: run.params, body })));
  }
  await Promise.all(runs.map(({ params }) => admin.ok('stopTask', { params })));
  expect(new Set((await Promise.all(waits)).map(({ status }) => status))).toEqual(new Set([200]));
});

it('disconnects readers that take nothing, before they exhaust its memory, and serves the others', async () => {
  const run = await startRun(admin);
  for (const seq of range(12, 1)) await run.appendRaw(eventOfBytes(run, seq, mebibyte));
  const budget = await metric('memory_budget_bytes');
  const paths = [
    ...range(4).map(() => `/v1/runs/${run.id}/events`),
    ...range(16).map(() => `/v1/events?run=${run.id}`),
  ];
  for (const path of paths) await open(`GET ${path}`);

  await eventually(async () => expect(await metric('unsent_bytes')).toBeGreaterThan(budget / 2));
  const reader = new Runledger({ url: server.url, token: server.token });
  const followed = [];
  for await (const { type, content } of reader.tail({ run: run.id })) {
    if (type === 'item.delta' && followed.push(content.sourceSeq) === 12) break;
  }
  expect(followed).toEqual(range(12, 1));
  expect(await metric('unsent_bytes')).toBeLessThanOrEqual(budget + 9 * mebibyte);
  expectWithinCap(server.pid);
  expect(await server.stop()).toBe(0);
}, 180_000);
