import { expect, it, jest } from '@jest/globals';
import { createTask, readTask } from '../index.js';
import { caller, create, running, twoLedgers } from '../testing/ledgers.js';

it('reads nothing to create a task, and answers as a read would', async () => {
  const { log, one, other } = await twoLedgers();
  const reads = [jest.spyOn(log, 'load'), jest.spyOn(log, 'readRevisions')];
  const created = await create(one, 't1', { description: 'Sign in with DB_PASSWORD=hunter2 set.' });

  expect(reads.flatMap((read) => read.mock.calls)).toEqual([]);
  expect(created.description).not.toContain('hunter2');
  expect(created).toEqual(await readTask(other, 'default', 't1'));
});

it('finds the task that another process made, as it now stands', async () => {
  const { log, one, other, open } = await twoLedgers();
  await running(one);
  const position = await log.lastPosition();

  expect(await create(other, 't1')).toMatchObject({ title: 't1', status: 'in_progress' });
  expect(await createTask(await open(), caller, { id: 't1', title: 'Another' })).toMatchObject({ code: 'task_exists' });
  expect(await log.lastPosition()).toBe(position);
});
