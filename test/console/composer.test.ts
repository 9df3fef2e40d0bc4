import { expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { eventually } from '../support/api.js';
import { button, inBrowser, isAccessible, says, shows } from './testing/browser.js';
import { tenants } from './testing/tenant.js';

const messagesRoute = '**/v1/tasks/t/messages';
const box = (page: Page) => page.getByLabel('Message', { exact: true });
const pending = (page: Page) => page.getByRole('group', { name: 'Pending message' });

inBrowser('the composer', () => {
  const newTenant = tenants();

  async function begin() {
    const { ledger, open } = newTenant();
    await ledger.createTask({ id: 't', title: 'Talk', assignee: 'coder' });
    const page = await open('/tasks/t');
    const requestIds: string[] = [];
    page.on(
      'request',
      (request) => request.url().endsWith('/messages') && requestIds.push(request.postDataJSON().clientRequestId),
    );
    const recorded = async () =>
      (await ledger.history.explainTask('t')).timeline.flatMap(({ type, text }) =>
        type === 'task.message_sent' ? text : [],
      );
    async function sendAndGoOn(text: string) {
      await box(page).fill(text);
      await box(page).press('Control+Enter');
      await says(pending(page).last(), text);
      await box(page).pressSequentially('Typed since');
    }
    async function isSettled(...texts: string[]) {
      await shows(pending(page));
      expect([await box(page).inputValue(), await recorded()]).toEqual(['Typed since', texts]);
      expect(new Set(requestIds).size).toBe(texts.length);
    }
    return { page, requestIds, recorded, sendAndGoOn, isSettled };
  }

  it('settles a message whose every reply is lost', async () => {
    const { page, sendAndGoOn, isSettled } = await begin();
    let release: () => void;
    const typed = new Promise<void>((resolve) => (release = resolve));
    await page.route(messagesRoute, async (route) => {
      await typed;
      // The page may be closed under a try that is still on its way.
      await route.fetch().then(
        () => route.abort('connectionreset'),
        () => undefined,
      );
    });
    await sendAndGoOn('Use the staging database');
    await isAccessible(page);
    release();
    await isSettled('Use the staging database');
  });

  it('settles messages across navigation, in their order', async () => {
    const { page, recorded, sendAndGoOn, isSettled } = await begin();
    await page.route(messagesRoute, (route) => route.abort());
    await sendAndGoOn('First');
    await sendAndGoOn('Second');
    await page.getByRole('link', { name: 'Rules', exact: true }).click();
    await page.getByRole('heading', { name: 'Rules' }).waitFor();
    await page.unroute(messagesRoute);
    await eventually(async () => expect(await recorded()).toHaveLength(2));
    await page.goBack();
    await box(page).waitFor();
    await isSettled('First', 'Second');
  });

  it.each([
    ['was recorded', true],
    ['never arrived', false],
  ])('settles a message that %s across a reload', async (_, arrives) => {
    const { page, requestIds, recorded, sendAndGoOn, isSettled } = await begin();
    // The page learns nothing of the task, so that only the reload can settle it.
    await box(page).waitFor();
    await page.route('**/v1/tasks/t', () => undefined);
    await page.route(messagesRoute, (route) => (arrives ? route.fetch() : undefined), { times: 1 });
    await sendAndGoOn('Hold on');
    await eventually(async () =>
      expect([requestIds.length, await recorded()]).toEqual([1, arrives ? ['Hold on'] : []]),
    );
    await page.reload();
    await box(page).waitFor();
    await isSettled('Hold on');
    expect(requestIds).toHaveLength(arrives ? 1 : 2);
  });

  it('leaves an old message to its author, who can take it back without losing the draft', async () => {
    const { page, requestIds, recorded, sendAndGoOn } = await begin();
    await page.route(messagesRoute, () => undefined, { times: 1 });
    await sendAndGoOn('Delete it all');
    await page.clock.setSystemTime(Date.now() + 3_600_000);
    await page.reload();
    await says(pending(page), 'Not confirmed');
    await button(pending(page), 'Edit').click();
    expect([await box(page).inputValue(), await recorded(), requestIds.length]).toEqual([
      'Delete it all\n\nTyped since',
      [],
      1,
    ]);
  });
});
