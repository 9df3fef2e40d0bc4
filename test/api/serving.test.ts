import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Api, eventually } from '../support/api.js';
import { startRun } from '../support/runs.js';
import { startServer, temporaryFolder } from '../support/server.js';

const folder = temporaryFolder();
const pathOf = (name: string) => join(folder, name);

beforeAll(() => {
  for (const name of ['one', 'other']) {
    const subject = '-subj /CN=runledger -addext subjectAltName=IP:127.0.0.1';
    const args = `req -x509 -newkey ed25519 -nodes -days 1 ${subject} -keyout ${name}.key -out ${name}.crt`;
    execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'ignore' });
  }
});

const tls = (cert: string, key: string) => ['--tls-cert', pathOf(cert), '--tls-key', pathOf(key)];

it('serves HTTPS, and then nothing in the clear', async () => {
  const { url } = await startServer({ args: tls('one.crt', 'one.key') });
  const [response] = await once(get(`${url}/readyz`, { ca: readFileSync(pathOf('one.crt')) }), 'response');
  expect(await json(response)).toEqual({ status: 'ok' });
  await expect(fetch(`${url.replace('https', 'http')}/readyz`)).rejects.toThrow('fetch failed');
});

describe('a wrong setting', () => {
  it.each([
    ['both --tls-cert and --tls-key', { args: ['--tls-cert', pathOf('one.crt')] }],
    ['not a PEM certificate and its key', { args: tls('one.crt', 'other.key') }],
    ['TLS key file cannot be read', { args: tls('one.crt', 'missing.key') }],
    ['--host is empty', { args: ['--host', ''] }],
    ['RUNLEDGER_LOG_LEVEL must be one of', { env: { RUNLEDGER_LOG_LEVEL: 'loud' } }],
    ['provider.maxAttempts', { policy: { provider: { maxAttempts: 0 } } }],
  ])('is refused before anything is created: %s', async (message, options) => {
    const dataDir = pathOf('data');
    await expect(startServer({ ...options, dataDir, databaseUrl: null })).rejects.toThrow(message);
    expect(existsSync(dataDir)).toBe(false);
  });

  it('names a damaged key file', async () => {
    const dataDir = temporaryFolder();
    writeFileSync(join(dataDir, 'runner-tokens.key'), 'not a key');
    await expect(startServer({ dataDir })).rejects.toThrow('runner-tokens.key does not hold an Ed25519 key');
  });
});

it('keeps tokens and content out of its logs, and its secrets in files that only their owner reads', async () => {
  const server = await startServer({ env: { RUNLEDGER_LOG_LEVEL: 'trace' } });
  const admin = new Api(server);
  const text = 'confidential';
  const controller = await admin.issue('controller', { name: text });
  const { id: task } = await admin.ok('createTask', { body: { id: text, title: text, assignee: 'coder' } });
  const run = await startRun(controller, { task });
  await run.append(run.event(1, { payload: { text } }));
  await run.appendRaw(`{"${text}`);
  await admin.call('getTask', { params: { task }, query: { [text]: text } });
  await admin.as(`rl_${text}`).call('getRules');
  await (await fetch(`${server.url}/${text}/%zz?token=${server.token}`)).text();
  await server.stop();

  await eventually(() => expect(server.logs()).toContain('"route":"/v1/rules"'));
  for (const secret of [text, server.token, controller.token, run.runner.token])
    expect(server.logs()).not.toContain(secret);
  for (const file of ['admin.token', 'runner-tokens.key'])
    expect(statSync(join(server.dataDir, file)).mode & 0o777).toBe(0o600);
});

it('on SIGTERM finishes the request under way, ends tails and long polls, and exits with 0', async () => {
  const server = await startServer();
  const run = await startRun(new Api(server));
  const polling = run.controller.call('heartbeat', { params: run.params, body: { generation: 1, waitMs: 60_000 } });
  const tail = await run.controller.tail();
  const headers = { authorization: `Bearer ${run.runner.token}`, expect: '100-continue' };
  const upload = request(`${server.url}/v1/runs/${run.id}/events`, { method: 'POST', headers });
  await once(upload, 'continue');

  const stopping = server.stop();
  await tail.ended;
  expect((await polling).body.live).toBe(true);
  const [response] = await once(upload.end(JSON.stringify(run.event(1))), 'response');
  expect(await json(response)).toMatchObject({ acks: [{ disposition: 'committed' }] });
  expect(await stopping).toBe(0);
  expect(server.logs()).toBe('');
});
