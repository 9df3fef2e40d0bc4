import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, afterEach, describe, expect } from '@jest/globals';
import type { Runledger } from '@runledger/client';
import type { Browser, BrowserContext, Locator, Page } from 'playwright-core';
import { findBrowser } from '../../../scripts/set-up/browser.js';
import { eventually } from '../../support/api.js';
import { launchChromium } from './chromium.js';

export const inBrowser = findBrowser() || process.env.RUNLEDGER_REQUIRE_BROWSER ? describe : describe.skip;

const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const contexts: BrowserContext[] = [];
const faults: string[] = [];
let browser: Promise<Browser> | undefined;

afterEach(async () => {
  await Promise.all(contexts.splice(0).map((context) => context.close()));
  expect(faults.splice(0)).toEqual([]);
});
afterAll(async () => (await browser)?.close());

/** A new browser profile. A test fails if its page throws, breaks the security policy or calls another origin. */
export async function newPage(url: string): Promise<Page> {
  const context = await (
    await (browser ??= launchChromium())
  ).newContext({ baseURL: url, viewport: { width: 1280, height: 1400 } });
  contexts.push(context);
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => new URL(request.url()).origin === url || faults.push(request.url()));
  return page;
}

/** Opens a page of the console by a sign-in link of this client's token. */
export async function signedIn(url: string, ledger: Runledger, path = '/'): Promise<Page> {
  const [page, link] = await Promise.all([newPage(url), ledger.sessions.createSignInLink()]);
  await page.goto(`/console${path}${new URL(link.path, url).hash}`);
  await page.getByRole('navigation', { name: 'Sections' }).waitFor();
  return page;
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const answer = (page: Page, name: string) => page.getByRole('group', { name, exact: true });
export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
export const actions = (page: Page) => page.getByRole('group', { name: 'Actions' }).getByRole('button');

/** Waits until the elements hold exactly these texts, in this order. */
export const shows = (locator: Locator, ...texts: unknown[]) =>
  eventually(async () => expect((await locator.allTextContents()).map((text) => text.trim())).toEqual(texts), 30_000);

export const says = (locator: Locator, text: string) => shows(locator, expect.stringContaining(text));

/** No serious or critical finding of axe in the light theme, and no poor contrast or sideways scroll when dark and narrow. */
export async function isAccessible(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe} })(), null`);
  const check = (options: object) =>
    page.evaluate(`axe.run(${JSON.stringify({ preload: false, resultTypes: ['violations'], ...options })}).then(({ violations }) => violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ': ' + html)))`);
  expect(await check({})).toEqual([]);

  const wide = page.viewportSize();
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ ...wide, width: 375 });
  expect(await check({ runOnly: ['color-contrast'] })).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(wide);
}
