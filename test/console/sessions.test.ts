import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { sha256Hex } from '@runledger/log';
import pg from 'pg';
import { user } from '../cli/testing/cli.js';
import { Api, eventually, range } from '../support/api.js';
import { withLog } from '../support/log.js';
import { startServer, type TestServer } from '../support/server.js';

let first: TestServer;
let second: TestServer;
let admin: Api;
let pool: pg.Pool;

beforeAll(async () => {
  first = await startServer();
  second = await startServer({ databaseUrl: first.databaseUrl });
  admin = new Api(first);
  pool = new pg.Pool({ connectionString: first.databaseUrl });
});
afterAll(() => pool.end());

const linkOf = async (api: Api) => api.as((await api.ok('createSignInLink')).path.split('#')[1]);
const sessionOf = async (api: Api) => api.as((await api.ok('createSession')).token);
const expire = ({ token }: Api) =>
  pool.query('UPDATE runledger.sessions SET expires_at = now() WHERE secret_hash = $1', [sha256Hex(token)]);

it('lets a link be used once, whichever processes it races to', async () => {
  const link = await linkOf(admin);
  const replies = await Promise.all(range(12).map((n) => link.at(n % 2 ? first : second).call('createSession')));
  expect(replies.map(({ code }) => code ?? 'ok').sort()).toEqual([...range(11).map(() => 'link_spent'), 'ok']);
});

it('takes a link for nothing but signing in, and lets no session renew itself', async () => {
  const link = await linkOf(admin);
  expect((await link.call('getRules')).code).toBe('token_invalid');
  const session = await sessionOf(link);
  expect([(await session.call('createSession')).code, (await session.call('createSignInLink')).code]).toEqual([
    'forbidden',
    'forbidden',
  ]);
});

it('gives a link 15 minutes and a session 12 hours, and keeps only their hashes', async () => {
  const [link, session] = [await admin.ok('createSignInLink'), await admin.ok('createSession')];
  const minutesLeft = ({ expiresAt }) => Math.ceil((Date.parse(expiresAt) - Date.now()) / 300_000) * 5;
  expect([minutesLeft(link), minutesLeft(session)]).toEqual([15, 720]);
  expect(JSON.stringify((await pool.query('TABLE runledger.sessions')).rows)).not.toMatch(/rl[ls]_/);

  const [oldLink, oldSession] = [admin.as(link.path.split('#')[1]), admin.as(session.token)];
  await Promise.all([expire(oldLink), expire(oldSession)]);
  expect([(await oldLink.call('createSession')).code, (await oldSession.call('getRules')).code]).toEqual([
    'link_spent',
    'session_ended',
  ]);
});

it("gives `runledger console` a link with its token's rights, which end with that token", async () => {
  const { id, token } = await admin.ok('createToken', { body: { role: 'auditor', name: 'Audit', tenant: 'acme' } });
  const env = { RUNLEDGER_URL: first.url, RUNLEDGER_TOKEN: token };
  const { stdout } = await user().start(['console', '--json'], { env }).ended;
  const session = await sessionOf(admin.as(new URL(JSON.parse(stdout).signInUrl).hash.slice(1)).at(second));
  expect(await session.ok('getSession')).toEqual({ id, name: 'Audit', role: 'auditor', tenant: 'acme' });
  expect((await session.call('createTask', { body: { title: 'No' } })).code).toBe('forbidden');

  const unused = await linkOf(admin.as(token));
  await admin.ok('revokeToken', { params: { token: id } });
  await eventually(async () => expect((await session.call('getRules')).code).toBe('token_revoked'));
  expect((await unused.call('createSession')).code).toBe('token_revoked');
});

it('ends a session in every process, and leaves its token alone', async () => {
  const session = await sessionOf(admin);
  expect(await session.ok('endSession')).toEqual({ ended: true });
  expect((await session.at(second).call('getRules')).code).toBe('session_ended');
  expect(await admin.ok('endSession')).toEqual({ ended: false });
  expect((await admin.call('getRules')).status).toBe(200);
});

it('appends nothing to the log for a start or a sign-in', async () => {
  const end = () => withLog(first, (log) => log.lastPosition());
  await admin.ok('seal');
  const before = await end();
  await second.stop();
  second = await startServer({ databaseUrl: first.databaseUrl, dataDir: second.dataDir });
  await sessionOf(await linkOf(admin.at(second)));
  expect(await end()).toBe(before);
});
