import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { Api, range } from '../support/api.js';
import { createTask, startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';
import { expectWithinCap, smallHeap } from './testing/memory.js';
import { denseEvent, eventOfBytes, eventOfDepth, oversized } from './testing/oversized.js';

const mebibyte = 1024 * 1024;
let server: TestServer;
let admin: Api;

beforeAll(async () => {
  server = await startServer({ env: smallHeap });
  admin = new Api(server);
});

afterEach(() => expectWithinCap(server.pid));

describe('past a limit', () => {
  it.each(oversized)('%s is refused, and the limit is named', async (_what, route, code, limit, make) => {
    const run = await startRun(admin);
    const { body } = await admin.call(route, { params: run.params, ...make(run) });
    expect(body).toMatchObject({ code, detail: expect.stringContaining(String(limit)) });
    expect(await run.records()).toHaveLength(1);
  });

  it('a body of unknown length is refused too', async () => {
    const body = ReadableStream.from(range(9).map(() => Buffer.alloc(mebibyte, ' ')));
    const headers = { authorization: `Bearer ${admin.token}` };
    const response = await fetch(`${admin.url}/v1/tasks`, { method: 'POST', headers, body, duplex: 'half' });
    expect(await response.json()).toMatchObject({ status: 413, code: 'request_too_large' });
  });

  it('the event at fault is named', async () => {
    const run = await startRun(admin);
    const events = [JSON.stringify(run.event(1)), eventOfBytes(run, 2, 2 * mebibyte)];
    expect((await run.appendRaw(`\n${events.join('\n\n')}`)).body).toMatchObject({ index: 1, line: 4 });
    expect((await run.appendRaw(`[${events}]`)).body).toMatchObject({ index: 1 });
  });

  it('a task too deep is refused', async () => {
    let parent = await createTask(admin);
    for (let ancestors = 1; ancestors <= 32; ancestors++) parent = await createTask(admin, { parent });
    const { body } = await admin.call('createTask', { body: { title: 'Deep', parent } });
    expect(body).toMatchObject({ code: 'task_too_deep', detail: expect.stringContaining('32') });
  });
});

describe('at a limit', () => {
  it.each([
    [
      '1,000 events',
      (run) =>
        JSON.stringify(
          range(1000, 1).map((seq) => run.event(seq)),
          null,
          1,
        ),
    ],
    ['64 levels', (run) => eventOfDepth(run, 64)],
    ['64 levels in an array', (run) => `\ufeff [${eventOfDepth(run, 64)}]`],
    ['an event of 1 MiB', (run) => `\ufeff${eventOfBytes(run, 1, mebibyte)}\r\n`],
    [
      'an event of 1 MiB, spelt with escapes',
      (run) => `[${eventOfBytes(run, 1, mebibyte).replace(/xx/g, 'x\\u0078')}]`,
    ],
    [
      'brackets and quotes in text',
      (run) => JSON.stringify(run.event(1, { payload: { text: '\\"[{,\n'.repeat(2000) } })),
    ],
  ])('%s is taken', async (_what, make) => {
    const run = await startRun(admin);
    expect((await run.appendRaw(make(run))).status).toBe(200);
  });

  it('a request of 8 MiB is taken, and a page is bounded by bytes', async () => {
    const run = await startRun(admin);
    for (const first of [1, 9]) {
      const raw = range(8, first).map((seq) => `${eventOfBytes(run, seq, mebibyte - 1)}\n`);
      expect((await run.appendRaw(raw.join(''))).status).toBe(200);
    }
    expect((await admin.call('listRunEvents', { params: run.params })).text.length).toBeLessThan(10 * mebibyte);
    expect(await run.events()).toHaveLength(16);
  });

  it('a request and a page are bounded by their objects too', async () => {
    const run = await startRun(admin);
    for (const seqs of [[1, 2, 3], [4]])
      expect((await run.appendRaw(seqs.map((seq) => denseEvent(run, seq)).join('\n'))).status).toBe(200);
    const page = await (await admin.fetch('listRunEvents', { params: run.params })).text();
    expect(page.match(/"prpEvent"/g)).toHaveLength(3);
  });
});

describe('a malformed request', () => {
  it.each([
    ['', 'no body'],
    ['{"a": "unclosed\n', 'line 1'],
    ['{}\n\n{"a": nope}\n', 'line 3'],
    [Buffer.from([0x22, 0xff, 0x22]), 'UTF-8'],
    ['[]', 'empty'],
    ['null', 'expected object'],
  ])('gets a 400 that says why (%#)', async (raw, detail) => {
    const reply = await (await startRun(admin)).appendRaw(raw);
    expect(reply).toMatchObject({ status: 400, body: { detail: expect.stringContaining(detail) } });
  });

  it.each([
    ['/v1/nothing', 404],
    ['/v1/tasks/%E0%A4%A', 400],
    ['/v1/tasks/a%00b', 400],
    ['/v1/rules?typo=1', 400],
  ])('to %s gets a problem document', async (path, status) => {
    const response = await fetch(admin.url + path, { headers: { authorization: `Bearer ${admin.token}` } });
    expect(await response.json()).toMatchObject({ status, code: expect.any(String) });
  });
});
