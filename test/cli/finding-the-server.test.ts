import { chownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { mockServer } from '../../libs/client/src/testing/mock-server.js';
import { type Options, user } from './testing/cli.js';

async function setUp() {
  const me = user();
  const calls: string[] = [];
  const server = (name: string) =>
    mockServer(({ headers }) => {
      calls.push([name, headers.authorization?.slice('Bearer '.length), headers['runledger-tenant']].join(' ').trim());
      return { items: [], nextCursor: null };
    });
  async function folder(path: string, name: string, address = {}) {
    const { url } = await server(name);
    me.file(`${path}/server.json`, JSON.stringify({ url, pid: process.pid, ...address }));
    me.file(`${path}/admin.token`, `${name}-admin\n`);
    return url;
  }
  /** Which server was called with which token, or else the code of the failure. */
  async function reached(args: string[] = [], options?: Options) {
    const { status, stdout } = await me.run(['tasks', '--json', ...args], options);
    return [...calls.splice(0), ...(status === 0 ? [] : [`${status} ${JSON.parse(stdout).code}`])].join('; ');
  }
  const point = (order: number, path: string) =>
    me.file(`.local/state/runledger/servers/${order}-${process.pid}`, join(me.home, path));
  return { me, server, folder, reached, point };
}

it('prefers --data, then the URL, then RUNLEDGER_DATA, then a folder above, then the newest server', async () => {
  const { me, server, folder, reached, point } = await setUp();
  for (const name of ['flag', 'variable', 'older', 'newer']) await folder(name, name);
  await folder('project/.runledger', 'near');
  point(1, 'older');
  point(2, 'newer');
  point(3, 'deleted');
  const cwd = join(me.home, 'project/src');
  mkdirSync(cwd);
  const data = { RUNLEDGER_DATA: join(me.home, 'variable') };
  const env = { ...data, RUNLEDGER_URL: (await server('remote')).url, RUNLEDGER_TOKEN: 'mine' };

  expect(await reached(['--data', '../../flag'], { cwd, env })).toBe('flag flag-admin');
  expect(await reached([], { cwd, env })).toBe('remote mine');
  expect(await reached([], { cwd, env: data })).toBe('variable variable-admin');
  expect(await reached([], { cwd })).toBe('near near-admin');
  expect(await reached()).toBe('newer newer-admin');
});

it("sends a folder's admin token to its own server only", async () => {
  const { server, folder, reached } = await setUp();
  const own = await folder('.runledger', 'own');
  expect(await reached([], { env: { RUNLEDGER_URL: (await server('other')).url } })).toBe('1 token_missing');
  expect(await reached([], { env: { RUNLEDGER_URL: `${own}/` } })).toBe('own own-admin');
  expect(await reached([], { env: { RUNLEDGER_TOKEN: 'mine' } })).toBe('own mine');
});

it('trusts no address whose process is gone, and does not turn to another ledger', async () => {
  const { me, folder, reached, point } = await setUp();
  await folder('elsewhere', 'elsewhere');
  point(1, 'elsewhere');
  const gone = me.start(['--version']);
  await gone.ended;

  await folder('.runledger', 'stranger', { pid: gone.child.pid });
  expect(await reached()).toBe('1 server_not_running');
  await folder('.runledger', 'stranger', { startTicks: 'of an earlier process with this pid' });
  expect(await reached()).toBe('1 server_not_running');
});

(process.getuid?.() === 0 ? it : it.skip)("passes over another user's folder", async () => {
  const { me, folder, reached } = await setUp();
  await folder('.runledger', 'planted');
  chownSync(join(me.home, '.runledger'), 12345, 12345);
  expect(await reached()).toBe('1 server_not_running');
});

it('takes the tenant from --tenant, else from RUNLEDGER_TENANT', async () => {
  const { folder, reached } = await setUp();
  await folder('.runledger', 'own');
  const env = { RUNLEDGER_TENANT: 'acme' };
  expect(await reached([], { env })).toBe('own own-admin acme');
  expect(await reached(['--tenant', 'zeta'], { env })).toBe('own own-admin zeta');
});

it('says so when there is no server', async () => {
  const { me, server } = await setUp();
  expect(await me.run(['tasks'])).toEqual({
    status: 1,
    stdout: '',
    stderr:
      'error: No local server is running. Run `runledger serve`, or set RUNLEDGER_URL and RUNLEDGER_TOKEN. (server_not_running)\n',
  });
  const { url, close } = await server('closed');
  await close();
  const { status, stderr } = await me.run(['tasks'], { env: { RUNLEDGER_URL: url, RUNLEDGER_TOKEN: 'mine' } });
  expect([status, stderr.split('\n')[0]]).toEqual([
    1,
    `error: No answer from ${url} (ECONNREFUSED). (server_unreachable)`,
  ]);
});

it('takes an empty address, as a crash of the machine can leave, for a server that is not running', async () => {
  const me = user();
  me.file('data/server.json', '');
  const { status, stderr } = await me.run(['tasks', '--data', 'data']);
  expect([status, stderr]).toEqual([1, expect.stringContaining('(server_not_running)')]);
});
