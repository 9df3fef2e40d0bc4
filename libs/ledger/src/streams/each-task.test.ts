import { expect, it, jest } from '@jest/globals';
import { create, twoLedgers } from '../testing/ledgers.js';
import { eachTask } from './each-task.js';

it.each([
  [1, 64],
  [2000, 15],
])('gives each task once, and of tasks with %d records at most %d a page', async (length, most) => {
  const { log, one } = await twoLedgers();
  const ids = Array.from({ length: 100 }, (_, index) => `t${index}`);
  for (const id of ids) await create(one, id);
  const load = log.load.bind(log);
  jest.spyOn(log, 'load').mockImplementation(async (stream, after) => {
    const { head, records } = await load(stream, after);
    return { head, records: Array.from({ length }, () => records[0]) };
  });

  const pages: string[][] = [];
  for await (const { tasks } of eachTask(one)) pages.push(tasks.map(({ taskId }) => taskId));
  expect(pages.flat()).toEqual(ids);
  expect(Math.max(...pages.map((page) => page.length))).toBe(most);
});
