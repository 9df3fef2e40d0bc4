import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { until } from '../../libs/client/src/testing/mock-server.js';
import { createDatabase } from '../support/postgres.js';
import { user } from './testing/cli.js';

async function serving(me: ReturnType<typeof user>, ...flags: string[]) {
  const server = me.start(['serve', '--port', '0', ...flags]);
  await until(() => server.output.stdout !== '' || server.child.exitCode !== null);
  return server;
}

it('suggests commands that work on its first start, shows no token, and ends cleanly on a signal', async () => {
  const me = user({ DATABASE_URL: await createDatabase() });
  const first = await serving(me, '--data', "my ledger's");
  const folder = join(me.home, "my ledger's");
  const { url, pid } = JSON.parse(readFileSync(join(folder, 'server.json'), 'utf8'));
  expect([first.output.stdout.split('\n')[0], pid]).toEqual([`Runledger is listening on ${url}`, first.child.pid]);

  const suggested = first.output.stdout.match(/^ {2}runledger .*/gm) ?? [];
  const outcomes = [];
  for (const line of suggested) outcomes.push(await me.shell(line));
  expect(outcomes.map(({ status }) => status)).toEqual([0, 0, 0]);
  expect(outcomes[1].stdout).toMatch(/^Status +done$/m);
  expect((await me.json('task', 'show', 'sample-run')).status).toBe('done');

  const { status, stdout, stderr } = await first.stop('SIGINT');
  expect([status, existsSync(join(folder, 'server.json'))]).toEqual([0, false]);
  expect(stdout + stderr).not.toContain(readFileSync(join(folder, 'admin.token'), 'utf8').trim());

  const second = await serving(me, '--data', folder);
  expect(second.output.stdout).not.toContain('Try these');
  expect((await second.stop('SIGTERM')).status).toBe(0);
});

it('is known to be gone after kill -9', async () => {
  const me = user({ DATABASE_URL: await createDatabase() });
  const server = await serving(me, '--json');
  expect(JSON.parse(server.output.stdout)).toEqual({
    url: expect.any(String),
    dataDir: join(me.home, '.runledger'),
    signInUrl: expect.stringMatching(/\/console\/#rll_/),
  });
  await server.stop('SIGKILL');
  expect((await me.run(['rules', 'show'])).stderr).toContain(`No server is running on ${me.home}/.runledger.`);
});

it('takes the output of `rules show` as its rules, and refuses bad ones without a stack', async () => {
  const me = user({ DATABASE_URL: await createDatabase() });
  const first = await serving(me, '--rules', me.file('partial.yaml', 'provider: { maxAttempts: 5 }'));
  const rules = await me.json('rules', 'show');
  expect(rules.policy.provider.maxAttempts).toBe(5);
  me.file('whole.yaml', await me.text('rules', 'show'));
  await first.stop();

  const second = await serving(me, '--rules', 'whole.yaml');
  expect(await me.json('rules', 'show')).toEqual(rules);
  await second.stop();

  const { status, stderr } = await me.run([
    'serve',
    '--port',
    '0',
    '--rules',
    me.file('bad.yaml', 'provider: { typo: 1 }'),
  ]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^error: .*typo/s);
  expect(stderr).not.toMatch(/^\s+at /m);
});

it('refuses a malformed EVENTSTORE_URL before it creates anything', async () => {
  const me = user({ EVENTSTORE_URL: 'anything' });
  const { status, stderr } = await me.run(['serve', '--port', '0']);
  expect([status, existsSync(join(me.home, '.runledger'))]).toEqual([1, false]);
  expect(stderr).toContain('EVENTSTORE_URL must look like');
});
