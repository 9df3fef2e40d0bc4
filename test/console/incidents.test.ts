import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from '@jest/globals';
import { Runledger } from '@runledger/client';
import type { Page } from 'playwright-core';
import { startDemo } from '../cli/testing/demo.js';
import { eventually } from '../support/api.js';
import {
  actions,
  answer,
  button,
  inBrowser,
  isAccessible,
  newPage,
  region,
  says,
  shows,
  signedIn,
} from './testing/browser.js';

let demo: Awaited<ReturnType<typeof startDemo>>;
const open = (path: string, ledger = demo.ledger) => signedIn(demo.url, ledger, path);
const headline = (page: Page, name: string) => answer(page, name).locator('strong');
const attributes = async (page: Page, selector: string, name: string) =>
  Promise.all((await page.locator(selector).all()).map((element) => element.getAttribute(name)));

/** Changes one key on the rules page, and comes back to the task by its link in the diff. */
async function changeRule(page: Page, task: string, edit: () => Promise<unknown>, look?: () => Promise<unknown>) {
  await page.getByRole('link', { name: 'Rules', exact: true }).click();
  await edit();
  await button(page, 'Compare').click();
  const link = await region(page, 'What would change').getByRole('link', { name: task }).first().getAttribute('href');
  await look?.();
  await button(page, 'Activate…').click();
  await button(page.getByRole('dialog'), 'Activate').click();
  await page.getByText('This is the policy in force').waitFor();
  const { id } = await demo.ledger.getRules();
  const models = region(page, 'Read models').locator('tbody tr');
  await shows(models, ...Array(5).fill(expect.stringMatching(new RegExp(`${id.slice(0, 8)}.*Current`))));
  await page.goto(link);
}

// The tests follow one investigation, and each leaves the demo as the next expects it.
inBrowser('the demo', () => {
  beforeAll(async () => void (demo = await startDemo({ RUNLEDGER_SEAL_INTERVAL_MS: '200' })), 120_000);

  it('opens once by the link that it printed, with stuck tasks first, by cause', async () => {
    const { signInUrl } = JSON.parse(demo.demo.output.stdout);
    const page = await newPage(demo.url);
    await page.goto(signInUrl);
    await shows(
      page.locator('.group h2'),
      'Stuck on native_controller_recovery_unsupported',
      'Stuck on native_finalization_retry_exhausted',
      'Stuck on native_session_retry_exhausted',
      'Not stuck',
    );
    expect(page.url()).toBe(`${demo.url}/console/`);
    await shows(page.getByRole('link', { name: 'Update the linter' }).locator('.badge.plain'), 'Waiting');
    await isAccessible(page);

    await page.keyboard.press('/');
    await page.keyboard.type('INVOICES');
    await shows(page.locator('.task-row code'), 'lost-session');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await shows(page.locator('h1'), 'Move the invoices to the new billing tables');
    await page.goBack();
    await page.getByLabel('Status').selectOption('done');
    await page.getByText('No task matches').waitFor();

    const late = await newPage(demo.url);
    await late.goto(signInUrl);
    await says(late.getByRole('alert'), 'already used');
    await isAccessible(late);
  });

  it('shows an auditor everything, and no action', async () => {
    const { token } = await demo.ledger.createToken({ role: 'auditor', name: 'Audit' });
    const page = await open('/tasks/lost-session', new Runledger({ url: demo.url, token }));
    await shows(headline(page, 'Retry'), 'Allowed: starts fresh');
    const controls = page.locator('main > * > :not(.timeline)').locator('button, textarea');
    await shows(controls);
    await page.goto('/console/tasks/drop-old-tables');
    await says(page.getByRole('form', { name: 'The agent asks for approval' }), 'May I drop sessions_2025?');
    await shows(controls);

    await page.getByRole('link', { name: 'Rules', exact: true }).click();
    await page.getByLabel('finalization.retrySavedResult').check();
    await button(page, 'Compare').click();
    await page.getByText('Answers would change for 1 of 35 tasks').waitFor();
    await shows(page.locator('main button'), 'Reset', 'Compare');

    await page.getByRole('link', { name: 'Integrity' }).click();
    await button(page, 'Verify').click();
    await says(region(page, 'Verification').getByRole('status'), 'Verified');
    const download = async (name: string) => {
      const [file] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
      return file.path();
    };
    await demo.me.text('verify', await download('Export'));
    await page.getByText('Check against a key').click();
    await page
      .getByLabel('Checkpoint')
      .fill(readFileSync(await download('Save checkpoint'), 'utf8').replace(/\n\d+\n/, '\n1\n'));
    await button(page, 'Verify').click();
    await eventually(async () => expect(await region(page, 'Verification').locator('.notice.bad').count()).toBe(1));
    await isAccessible(page);
  });

  it('moves the whole page of lost-session through history, with an address for each position', async () => {
    const page = await open('/tasks/lost-session');
    await answer(page, 'Resume source').locator('summary').first().click();
    await says(answer(page, 'Resume source'), 'skip_disabled');
    expect(await attributes(page, '.arrow.broken', 'data-source')).toEqual(['lost-session-2', 'lost-session-3']);
    await isAccessible(page);

    const { timeline } = await demo.ledger.history.explainTask('lost-session');
    const done = timeline.findIndex(({ data }) => data.to === 'done');
    await page.getByRole('slider').fill(String(done));
    await page.waitForURL(`**/lost-session?at=${timeline[done].revision}`);
    await page.reload();
    await shows(headline(page, 'Status'), 'Done');
    await says(region(page, 'Transcript'), 'Copied 48,211 invoices.');
    await shows(
      region(page, 'Phase timings').locator('code'),
      'spawn_runner',
      'place_workspace',
      'ensure_session',
      'turn',
    );
    await shows(actions(page));

    await page.getByRole('slider').fill(String(timeline.findIndex(({ data }) => data.signal === 'turn_started')));
    await shows(headline(page, 'Status'), 'In progress');
    await says(region(page, 'Transcript'), 'No output yet');
    await shows(region(page, 'Phase timings').locator('code'), 'spawn_runner', 'place_workspace', 'ensure_session');
    await page.getByRole('slider').press('End');
    await page.waitForURL('**/lost-session');
    await shows(actions(page), 'Edit', 'Pause', 'Retry: starts fresh');
  });

  it('mends lost-session by a rule, so that Retry resumes past the skipped runs', async () => {
    const page = await open('/rules');
    await page.getByLabel('resume.window').fill('many');
    await button(page, 'Compare').click();
    await says(page.getByRole('alert'), 'resume.window');
    await button(page, 'Reset').click();

    await changeRule(
      page,
      'lost-session',
      () => page.getByLabel('resume.skipUnstartedFollowUps').check(),
      async () => {
        const row = page.getByRole('row', { name: /^Resume source/ }).getByRole('cell');
        await shows(
          row,
          expect.stringMatching(/^lost-session-3: not usable/),
          expect.stringMatching(/^lost-session-1, skipping/),
        );
        await isAccessible(page);
      },
    );
    await button(page, 'Retry: resumes the session').click();
    await shows(actions(page), 'Edit', 'Pause', 'Stop');
    await demo.ledger.startRun('lost-session', { id: 'lost-session-4', agent: 'coder', heartbeatMs: 0 });
    await shows(page.locator('[data-lane="lost-session-4"] text'), 'running');
    expect(await attributes(page, '.arrow', 'data-source')).toEqual([
      'lost-session-1',
      'lost-session-2',
      'lost-session-1',
    ]);
    expect(await attributes(page, '.skip', 'data-skipped')).toEqual(['lost-session-3', 'lost-session-2']);
  });

  it('offers Retry for unapplied-result only once it would apply the saved result', async () => {
    const page = await open('/tasks/unapplied-result');
    await shows(page.locator('[data-lane="unapplied-result-1"] text'), 'succeeded', 'finalization · 9 tries');
    await says(region(page, 'Result and artifacts'), 'doc/releases/4.2.md');
    await shows(actions(page), 'Edit', 'Pause');

    await changeRule(page, 'unapplied-result', () => page.getByLabel('finalization.retrySavedResult').check());
    await button(page, 'Retry: applies the saved result').click();
    await shows(page.locator('.title .badge'), 'Working');
    await shows(actions(page), 'Edit', 'Pause');
    expect((await demo.ledger.getTask('unapplied-result')).runs).toHaveLength(1);
  });

  it('shows each attempt of false-review, and its status under either policy', async () => {
    const page = await open('/tasks/false-review');
    const lane = page.locator('[data-lane="false-review-1"]');
    await shows(
      lane.locator('.span title'),
      'attempt 1 · process_lost',
      'attempt 2 · provider_timeout',
      'attempt 3 · native_session_retry_exhausted',
    );
    expect(await lane.locator('.mark', { hasText: 'Restarted' }).count()).toBe(2);
    await shows(headline(page, 'Status'), 'In review');

    const before = await demo.ledger.getRules();
    await changeRule(page, 'false-review', () => page.getByLabel('task.failedRunStatus').selectOption('blocked'));
    await shows(headline(page, 'Status'), 'Blocked');
    await page.getByLabel('Policy', { exact: true }).selectOption(before.id);
    await shows(headline(page, 'Status'), 'In review');
    await shows(actions(page));
  });
});
