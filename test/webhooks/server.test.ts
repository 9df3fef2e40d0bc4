import { expect, it } from '@jest/globals';
import { Runledger } from '@runledger/client';
import { until } from '../../libs/client/src/testing/mock-server.js';
import { wholeLog } from '../../libs/log/src/testing/records.js';
import { sharedServer, working } from '../cli/testing/ledger.js';
import { withLog } from '../support/log.js';
import { startServer } from '../support/server.js';
import { receiver, statuses } from './testing/receiver.js';

it('announces a failed run, repeats no work or message, and keeps its secrets out of the log', async () => {
  const { me, ledger, tenant, server } = (await sharedServer())();
  let refusals = 1;
  const hook = await receiver(() => (refusals-- > 0 ? 500 : 204));
  const url = `${hook.url.replace('//', '//user:hush-1@')}/in?key=hush-2`;
  const secret = (await me.text('webhook', 'add', url)).trim();
  const run = await working(ledger, 't');
  await run.fail('disk_full');
  const view = await ledger.getTask('t');
  await until(() => hook.accepted.length === 3);

  const of = { tenant, taskId: 't', revision: expect.any(Number), reason: expect.any(String) };
  const timestamp = expect.stringMatching(/Z$/);
  expect(hook.verify(secret).slice(2)).toEqual([
    {
      type: 'task.status_changed',
      timestamp,
      data: {
        ...of,
        revision: view.statusVersion,
        from: 'in_progress',
        to: 'blocked',
        cause: 'failure',
        code: 'disk_full',
      },
    },
    { type: 'task.stuck', timestamp, data: { ...of, status: 'blocked', state: 'failed', cause: 'disk_full' } },
  ]);
  expect(hook.seen[0]).toMatchObject({
    url: '/in?key=hush-2',
    headers: { authorization: `Basic ${btoa('user:hush-1')}` },
  });
  expect(() => hook.verify(`whsec_${btoa('another')}`)).toThrow('No matching signature');
  expect(await ledger.getTask('t')).toEqual(view);

  await ledger.history.activateRules({ policy: { task: { failedRunStatus: 'in_review' } } });
  await me.text('rebuild');
  await ledger.editTask('t', { status: 'cancelled' });
  await until(() => hook.accepted.at(-1)?.data.to === 'cancelled');
  expect(hook.accepted.length).toBe(4);

  const listed = await me.text('webhook', 'list');
  const [{ id }] = (await ledger.listWebhooks()).items;
  expect(listed).toContain(`${hook.url}/in`);
  expect(await me.text('webhook', 'remove', id)).toBe(`Removed webhook ${id}.\n`);
  const records = JSON.stringify(await withLog(server, (log) => log.readAll(wholeLog)));
  expect(records).toMatch(/webhook\.added.*webhook\.removed/);
  for (const hidden of [secret.slice(6), 'hush']) expect(records + listed + server.logs()).not.toContain(hidden);
});

it('is taken over by another process after kill -9, and sends again only what was under way', async () => {
  const first = await startServer();
  let isUp = false;
  const hook = await receiver(({ data }) => (isUp || data.taskId === 'early' ? 200 : undefined));
  const ledger = new Runledger(first);
  const { secret } = await ledger.createWebhook({ url: hook.url, events: ['task.status_changed'] });
  await working(ledger, 'early');
  await until(async () => hook.accepted.length === 1 && (await ledger.listWebhooks()).items[0].pending === 0);

  // It has a data folder of its own, so the two share nothing but the database.
  const other = new Runledger(await startServer({ databaseUrl: first.databaseUrl }));
  await (await working(other, 't')).finish({ summary: 'Done' });
  await until(() => hook.tried.length === 2);
  await first.kill();
  isUp = true;
  await other.editTask('t', { status: 'todo' });

  await until(() => hook.accepted.length === 4);
  expect(statuses(hook.tried, 't')).toEqual(['in_progress', 'in_progress', 'done', 'todo']);
  expect(hook.tried[2]).toEqual(hook.tried[1]);
  expect(hook.verify(secret).length).toBe(5);
});
