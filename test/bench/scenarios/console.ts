import type { Runledger } from '@runledger/client';
import type { Page } from 'playwright-core';
import { launchChromium } from '../../console/testing/chromium.js';
import { median, quantile, timeMs, type Row, type Setting } from '../scenario.js';
import { serve } from '../server.js';

const words = 'The handler reads the cookie before the session has been renewed. ';

/** Opens the console in Chromium on 100,000 tasks and on a run of 100,000 events, and scrolls through both. */
export async function run({ databaseUrl, scale }: Setting): Promise<Row[]> {
  const size = Math.max(1000, Math.round(100_000 * scale));
  await withServer(databaseUrl, async ({ ledger }) => {
    console.error(`Recording ${size} tasks, and a run of ${size} events`);
    await recordTasks(ledger, size);
    await recordRun(ledger, size);
  });
  // A new process has cached no task, and indexed no transcript.
  return withServer(databaseUrl, async ({ url, ledger }) => {
    await ledger.audit.seal({}, { timeoutMs: 600_000 });
    while ((await ledger.listTasks({ limit: 1 })).items[0]?.lastRun?.id !== 'long') await ledger.readModels.rebuilt();
    const browser = await launchChromium();
    try {
      const page = await browser.newPage({ baseURL: url, viewport: { width: 1360, height: 1300 } });
      return await measure(page, (await ledger.sessions.createSignInLink()).path, size);
    } finally {
      await browser.close();
    }
  });
}

async function withServer<Result>(
  databaseUrl: string,
  work: (server: Awaited<ReturnType<typeof serve>>) => Promise<Result>,
) {
  const server = await serve(databaseUrl);
  return work(server).finally(() => server.stop());
}

/** One in twenty has no agent, and so is stuck. */
async function recordTasks(ledger: Runledger, count: number) {
  let next = 0;
  const write = async () => {
    for (let n = next++; n < count; n = next++)
      await ledger.createTask({
        id: `task-${n}`,
        title: `Fix the login page (${n})`,
        assignee: n % 20 ? 'coder' : null,
      });
  };
  await Promise.all(Array.from({ length: 64 }, write));
}

/** Rounds of twenty events: a message in deltas, and a tool call. */
async function recordRun(ledger: Runledger, events: number) {
  await ledger.createTask({ id: 'long', title: 'A long run', assignee: 'coder' });
  const run = await ledger.startRun('long', { id: 'long', agent: 'coder', heartbeatMs: 0 });
  for (let round = 0; round < events / 20; round++) {
    const [itemId, call] = [`message-${round}`, { executionId: `call-${round}`, name: 'shell', target: 'npm test' }];
    for (let delta = 0; delta < 17; delta++)
      void run.write('item.delta', { kind: 'agentMessage', text: words }, { itemId });
    void run.write('item.completed', { kind: 'agentMessage', text: words.repeat(5) }, { itemId });
    void run.write('tool.execution.started', { ...call, status: 'running' });
    await run.write('tool.execution.completed', { ...call, status: 'completed', output: `Round ${round} passed` });
  }
  await run.events.flush();
}

async function measure(page: Page, link: string, size: number): Promise<Row[]> {
  const rows: Row[] = [];
  async function time(name: string, act: () => Promise<unknown>, shown: string) {
    const isShown = () =>
      page.waitForFunction((text) => document.querySelector('main')?.textContent.includes(text), shown);
    rows.push({ name, value: await timeMs(() => act().then(isShown)), unit: 'ms' });
  }
  async function scroll(name: string, selector: string, stepPx: number) {
    const frames = await framesMs(page, selector, stepPx);
    rows.push({ name: `${name}, median frame`, value: median(frames), unit: 'ms' });
    rows.push({ name: `${name}, 95th percentile frame`, value: quantile(frames, 0.95), unit: 'ms' });
  }
  const lastRound = `Round ${Math.ceil(size / 20) - 1} passed`;

  await time('sign in and list the tasks, nothing cached', () => page.goto(link), 'A long run');
  await time('list the tasks again', () => page.reload(), 'A long run');
  await scroll('scroll the tasks', 'html', 60);
  await time('search for the oldest task', () => page.getByLabel('Search').fill('page (1)'), 'page (1)');
  await time('open the long run, nothing cached', () => page.goto('/console/tasks/long'), lastRound);
  await page.waitForResponse(/changedAfter/, { timeout: 600_000 });
  await time('open the long run again', () => page.reload(), lastRound);
  await scroll('scroll the transcript', '[aria-label="Output"]', -60);
  const middle = Math.round(size / 40);
  await time(
    'open the middle of the long run',
    () => page.goto(`/console/tasks/long?at=${middle * 20 + 20}`),
    `Round ${middle - 1} passed`,
  );
  return rows;
}

/** The time between frames while an element scrolls steadily, far enough to load further pages. */
function framesMs(page: Page, selector: string, stepPx: number): Promise<number[]> {
  return page.locator(selector).evaluate(async (element, step) => {
    const times: number[] = [];
    while (times.length < 600) {
      times.push(await new Promise(requestAnimationFrame));
      element.scrollBy(0, step);
    }
    return times.slice(1).map((time, index) => time - times[index]);
  }, stepPx);
}
