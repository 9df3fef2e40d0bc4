import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { routes } from '@runledger/protocol';
import { endpoints } from './http/endpoints.js';
import { Runledger, RunledgerError } from './index.js';
import { collect, drop, mockServer, refuse, until } from './testing/mock-server.js';

describe('requests', () => {
  it('knows the method and path of every route', () => {
    const table = Object.entries(routes).map(([name, { method, path }]) => [name, [method, path]]);
    expect(endpoints).toEqual(Object.fromEntries(table));
  });

  it('keeps any id within its own segment, parameter or header', async () => {
    const { ledger, seen } = await mockServer(() => ({}), { tenant: 'größe/1', onBehalfOf: 'a\r\nb' });
    await ledger.answerRequest('../a b?c#', '%2e/:task', { approved: true }, { idempotencyKey: '鍵' });
    await ledger.listTasks({ search: 'a&b=c+d', stuck: false, cursor: undefined });

    expect(seen.map(({ url }) => url)).toEqual([
      '/v1/tasks/..%2Fa%20b%3Fc%23/requests/%252e%2F%3Atask',
      '/v1/tasks?search=a%26b%3Dc%2Bd&stuck=false',
    ]);
    expect(seen[0].headers).toMatchObject({
      authorization: 'Bearer secret',
      'runledger-tenant': 'gr%C3%B6%C3%9Fe%2F1',
      'runledger-on-behalf-of': 'a%0D%0Ab',
      'idempotency-key': '%E9%8D%B5',
    });
  });

  it.each(['', '.', '..', '\ud800'])('refuses the id %j without sending it', async (id) => {
    const { ledger, seen } = await mockServer(() => ({}));
    await expect(ledger.getTask(id)).rejects.toMatchObject({ code: 'id_invalid', refused: true });
    expect(seen).toEqual([]);
  });

  it('keeps the path of a server behind a prefix', async () => {
    const { url, seen } = await mockServer(() => ({}));
    await new Runledger({ url: `${url}/ledger/`, token: 'secret' }).getRules();
    expect(seen[0].url).toBe('/ledger/v1/rules');
  });

  it('never shows a secret, in an error or when logged', async () => {
    const { url, ledger } = await mockServer(() => ({}));
    expect(() => new Runledger({ url, token: 'secret\n' })).toThrow(/^The token is missing, or holds/);
    expect(() => new Runledger({ url: url.replace('//', '//me:secret@'), token: 't' })).toThrow(/^The URL must/);
    expect(inspect(ledger, { depth: null, showHidden: true })).not.toContain('secret');
  });
});

describe('failures', () => {
  it('throws the problem document of a refusal, and does not try again', async () => {
    const { ledger, seen } = await mockServer((_, response) => refuse(response, 409, 'stale_run'));
    const error = await ledger.retryTask('t', 'r').catch((thrown) => thrown);

    expect(error).toBeInstanceOf(RunledgerError);
    expect([error.code, error.status, error.refused, error.message]).toEqual([
      'stale_run',
      409,
      true,
      'It is stale_run.',
    ]);
    expect(seen).toHaveLength(1);
  });

  it.each<[string, (ledger: Runledger) => Promise<unknown>, RegExp]>([
    ['createTask', (ledger) => ledger.createTask({ title: 'x' }), /"id":"task-\w{20}"/],
    ['sendMessage', (ledger) => ledger.sendMessage('t', 'x'), /"clientRequestId":"message-\w{20}"/],
    ['retryTask', (ledger) => ledger.retryTask('t', 'r'), /key-\w{20}/],
    ['editTask', (ledger) => ledger.editTask('t', { status: 'todo' }), /key-\w{20}/],
    ['stopTask', (ledger) => ledger.stopTask('t'), /key-\w{20}/],
  ])('repeats %s under one key after a lost reply and a 503, and the next call under another', async (_, call, key) => {
    const { ledger, seen } = await mockServer((_, response, count) =>
      count === 1 ? drop(response) : count === 2 ? refuse(response, 503, 'unavailable') : {},
    );
    await call(ledger);
    await call(ledger);

    const sent = seen.map(({ headers, body }) => `${headers['idempotency-key']} ${body}`);
    expect(sent[0]).toMatch(key);
    expect(sent.map((request) => request === sent[0])).toEqual([true, true, true, false]);
  });

  it('does not repeat what has no key, unless it was turned away', async () => {
    const { ledger, seen } = await mockServer((_, response, count) =>
      count === 1 ? refuse(response, 429, 'overloaded') : drop(response),
    );
    const issued = ledger.createToken({ role: 'auditor', name: 'x' });
    await expect(issued).rejects.toMatchObject({ code: 'server_unreachable', refused: false });
    expect(seen).toHaveLength(2);
  });

  it('gives up when Retry-After is past its budget', async () => {
    const { ledger, seen } = await mockServer((_, response) => refuse(response, 429, 'busy', { 'retry-after': '120' }));
    await expect(ledger.getRules()).rejects.toMatchObject({ code: 'busy', refused: false });
    expect(seen).toHaveLength(1);
  });

  it('times out a try, and gives up after retryMs', async () => {
    const { ledger, seen } = await mockServer(() => undefined, { timeoutMs: 200, retryMs: 150 });
    await expect(ledger.getRules()).rejects.toThrow('timed out after 200 ms');
    await until(() => seen.length === 2);
  });

  it("adds a long poll's wait to the timeout", async () => {
    const slow = () => new Promise((answer) => setTimeout(answer, 100, { items: [] }));
    const { ledger } = await mockServer(slow, { timeoutMs: 1, retryMs: 0 });
    expect(await ledger.listWork({ waitMs: 30_000 })).toEqual({ items: [] });
  });

  it('takes an endless timeout for none', async () => {
    const slow = () => new Promise((answer) => setTimeout(answer, 20, { items: [] }));
    const { ledger } = await mockServer(slow, { timeoutMs: Infinity, retryMs: 0 });
    expect(await ledger.listWork()).toEqual({ items: [] });
  });

  it('does not wait for a server that never answered, when told not to', async () => {
    const { ledger, close } = await mockServer(() => ({}), { waitForServer: false, retryMs: Infinity });
    await close();
    await expect(ledger.getRules()).rejects.toThrow('ECONNREFUSED');
  });

  it("ends with the caller's reason when aborted", async () => {
    const caller = new AbortController();
    const { ledger } = await mockServer(() => caller.abort('enough'));
    await expect(ledger.getRules({ signal: caller.signal })).rejects.toBe('enough');
  });

  it.each([200, 301, 404])('takes a web page with status %d for no answer of the ledger', async (status) => {
    const { ledger, seen } = await mockServer(
      (_, response) => void response.writeHead(status, { location: '/' }).end('<p>'),
    );
    await expect(ledger.stopTask('t')).rejects.toMatchObject({ code: 'unexpected_answer', status });
    expect(seen).toHaveLength(1);
  });
});

describe('pages', () => {
  it('follows cursors, past an empty page', async () => {
    const pages = [
      { items: [1, 2], nextCursor: 'a' },
      { items: [], nextCursor: 'b' },
      { items: [3], nextCursor: null },
    ];
    const { ledger, seen } = await mockServer((_, __, count) => pages[count - 1]);
    expect(await collect(ledger.allTasks({ status: 'done' }))).toEqual([1, 2, 3]);
    expect(seen.map(({ url }) => url.split('?')[1])).toEqual([
      'status=done',
      'status=done&cursor=a',
      'status=done&cursor=b',
    ]);
  });

  it("reads a run's events until a page is empty", async () => {
    const pages = [[{ seq: 1 }, { seq: 2 }], [{ seq: 3 }], []];
    const { ledger, seen } = await mockServer((_, __, count) => pages[count - 1]);
    expect(await collect(ledger.allRunEvents('r'))).toEqual(pages.flat());
    expect(seen.map(({ url }) => url.split('?')[1])).toEqual(['afterSeq=0', 'afterSeq=2', 'afterSeq=3']);
  });
});
