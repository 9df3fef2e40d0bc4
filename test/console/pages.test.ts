import { expect, it } from '@jest/globals';
import { importPaperclip } from '@runledger/paperclip';
import { working } from '../cli/testing/ledger.js';
import { retryLoop } from '../import/testing/incidents.js';
import { Paperclip } from '../import/testing/paperclip.js';
import { schema } from '../import/testing/schema.js';
import { eventually, range } from '../support/api.js';
import { createDatabase } from '../support/postgres.js';
import { actions, button, inBrowser, isAccessible, newPage, region, says, shows } from './testing/browser.js';
import { tenants } from './testing/tenant.js';

inBrowser('the console', () => {
  const newTenant = tenants();

  it('takes a pasted token, keeps only a session, and ends with the token or a sign-out', async () => {
    const { ledger, server, tenant } = newTenant();
    const { id, token } = await ledger.createToken({ role: 'operator', name: 'On call', tenant });
    const page = await newPage(server.url);
    const paste = async (secret: string) => {
      await page.getByLabel('Token').fill(secret);
      await page.keyboard.press('Enter');
    };
    await page.goto('/');
    await paste('rl_wrong');
    await says(page.getByRole('alert'), 'token_invalid');
    await paste(` ${token} `);
    await page.getByText('No tasks yet').waitFor();
    const stored = JSON.stringify(await page.context().storageState());
    expect([stored.includes('rls_'), stored.includes(token), await page.context().cookies()]).toEqual([
      true,
      false,
      [],
    ]);

    await button(page, 'Sign out').click();
    await paste(token);
    const headers = { authorization: `Bearer ${/rls_[\w-]+/.exec(stored)[0]}` };
    expect((await fetch(`${server.url}/v1/rules`, { headers })).status).toBe(401);
    await page.getByText('No tasks yet').waitFor();
    await ledger.revokeToken(id);
    await says(page.getByRole('alert'), 'token_revoked');
    await page.getByLabel('Token').waitFor();
  });

  it('shows markup as text, under a policy that allows no inline code and no framing', async () => {
    const { ledger, server, open } = newTenant();
    const markup = (place: string) => `<img src=x onerror=alert(1)><b>${place}</b>`;
    const id = 'a/b%2F?<i>#é';
    const list = await open('/');
    await list.getByText('No tasks yet').waitFor();
    const run = await working(ledger, id, { title: markup('title'), description: markup('description') });
    await ledger.sendMessage(id, markup('message'));
    await run.write('item.completed', { kind: 'agentMessage', text: markup('output') }, { itemId: 'a' });
    await run.write('artifact.generated', { reference: 'javascript:alert(1)' });
    await run.events.flush();

    await list.getByRole('link', { name: markup('title') }).click();
    await list.reload();
    for (const place of ['title', 'description', 'message', 'output'])
      await list.locator('main').getByText(markup(place), { exact: true }).waitFor();
    await says(region(list, 'Result and artifacts'), 'javascript:alert(1)');
    expect(await list.locator('main img, a[href^="javascript"]').count()).toBe(0);

    const { headers } = await fetch(`${server.url}/console/tasks/any`);
    expect(headers.get('content-security-policy').split('; ')).toEqual([
      "default-src 'none'",
      "script-src 'self'",
      "style-src 'self'",
      "img-src 'self'",
      "connect-src 'self'",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
      "trusted-types 'none'",
      "require-trusted-types-for 'script'",
    ]);
    expect((await fetch(`${server.url}/console/assets/..%2Findex.html`)).status).toBe(404);
  });

  it('follows a run, answers it, and shows its Stop as no fault', async () => {
    const { ledger, open } = newTenant();
    const run = await working(ledger, 't');
    const page = await open('/tasks/t');
    await says(region(page, 'Transcript'), 'No output yet');
    await run.write('item.delta', { kind: 'agentMessage', text: 'Reading ' }, { itemId: 'a' });
    await shows(page.locator('.entry .output'), 'Reading');
    await run.write('item.delta', { text: 'the code' }, { itemId: 'a' });
    await run.write('artifact.generated', { reference: 'report.pdf' });
    await run.write('runtime_request.created', { request: { requestId: 'q', type: 'input', prompt: 'Which one?' } });
    await run.write('runtime_request.created', { request: { requestId: 'p', type: 'permission', prompt: 'May I?' } });
    await shows(page.locator('.entry .output'), 'Reading the code', 'report.pdf', 'Which one?', 'May I?');
    await says(region(page, 'Result and artifacts'), 'report.pdf');

    await button(page, 'Deny').click();
    await button(page, 'Deny').waitFor({ state: 'detached' });
    await page.getByLabel('Your answer').fill('The second');
    await button(page, 'Answer').click();
    await shows(page.locator('.title .badge'), 'Working');
    expect((await ledger.heartbeat(run.id, { generation: 1 })).answers).toMatchObject([
      { requestId: 'p', approved: false },
      { requestId: 'q', body: 'The second' },
    ]);

    await button(page, 'Stop').click();
    await shows(page.locator('.title .badge.plain'), 'Stopping');
    await run.report('run.stop_acknowledged', {});
    await shows(page.locator('[data-lane="t-run"] .span.plain text'), 'stopped');
    expect(await page.locator('main .bad').count()).toBe(0);
  });

  it('pauses, resumes, attests and edits, and offers Retry only when it would be admitted', async () => {
    const { ledger, open } = newTenant();
    const run = await working(ledger, 't');
    await run.report('native.process_start_requested', {});
    await run.fail('crashed');
    const page = await open('/tasks/t');
    await shows(actions(page), 'Edit', 'Pause', 'Attest');
    await button(page, 'Attest').click();
    await page.getByLabel('How do you know?').fill('The host was rebuilt');
    await isAccessible(page);
    await button(page.getByRole('dialog'), 'Attest').click();
    await shows(actions(page), 'Edit', 'Pause', 'Retry: starts fresh');
    await button(page, 'Pause').click();
    await shows(actions(page), 'Edit', 'Resume');
    // The second half of a double click on Pause would use up the button that is pressed next.
    await button(page, 'Resume').dispatchEvent('click', { detail: 2 });
    await button(page, 'Resume').click();
    await shows(actions(page), 'Edit', 'Pause', 'Retry: starts fresh');

    await button(page, 'Edit').click();
    await page.getByLabel('Depends on').fill('nowhere');
    await button(page, 'Save').click();
    await says(page.getByRole('alert'), 'dependency_not_found');
    await page.getByLabel('Depends on').fill('');
    await page.getByRole('dialog').getByLabel('Status').selectOption('cancelled');
    await button(page, 'Save').click();
    await shows(actions(page), 'Edit');
  });

  it('reaches both ends of a long list and of a long run, with few of their rows in the page', async () => {
    const { ledger, open } = newTenant();
    const run = await working(ledger, 't');
    for (const n of range(450))
      void run.write('item.completed', { kind: 'agentMessage', text: `Line ${n}` }, { itemId: `i${n}` });
    await Promise.all([
      run.events.flush(),
      ...range(130).map((n) => ledger.createTask({ title: `Task ${n}`, assignee: 'coder' })),
    ]);
    const page = await open('/');
    await eventually(async () => {
      await page.keyboard.press('End');
      expect(await page.getByRole('link', { name: 'Title of t' }).count()).toBe(1);
    });
    expect(await page.locator('.task-row').count()).toBeLessThan(100);

    await page.getByRole('link', { name: 'Title of t' }).click();
    await shows(page.locator('.entry .output').last(), 'Line 449');
    for (const n of range(50, 450)) void run.write('item.completed', { text: `Line ${n}\n\n\n.` }, { itemId: `i${n}` });
    await says(page.locator('.entry .output').last(), 'Line 499');
    await eventually(async () => {
      await page.getByRole('group', { name: 'Output' }).evaluate((list) => list.scrollTo(0, 0));
      expect((await page.locator('.entry .output').allTextContents()).slice(0, 2)).toEqual(['Line 0', 'Line 1']);
    });
    await run.write('artifact.generated', { reference: 'late.txt' });
    await says(region(page, 'Result and artifacts'), 'late.txt');
    await shows(page.locator('.entry .output').first(), 'Line 0');
    expect(await page.locator('.entry').count()).toBeLessThan(100);
  });

  it('says when a task is missing or the ledger is away, and goes on when it is back', async () => {
    const { ledger, open } = newTenant();
    const page = await open('/tasks/t');
    await says(page.getByRole('alert'), 'task_not_found');
    await working(ledger, 't');
    await shows(page.locator('h1'), 'Title of t');
    await page.route('**/v1/tasks/t', (route) => route.abort());
    await says(page.getByRole('alert'), 'may be out of date');
    await shows(page.locator('h1'), 'Title of t');
    await page.unroute('**/v1/tasks/t');
    await shows(page.getByRole('alert'));
  });

  it('shows a mirror with its way out, and no action', async () => {
    const { ledger, open } = newTenant();
    const paperclip = await Paperclip.open(await createDatabase(), schema);
    const { owner } = await retryLoop(paperclip).finally(() => paperclip.close());
    await importPaperclip(paperclip.url, ledger);
    const page = await open('/tasks/PAP-412');
    await says(page.locator('.next'), `In Paperclip, press Retry, which should resume from run ${owner.id}`);
    await shows(page.locator(`[data-source="${owner.id}"] text`), 'resumes', 'skipped', 'skipped');
    await shows(actions(page));
  });
});
