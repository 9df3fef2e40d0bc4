import { expect, it, jest } from '@jest/globals';
import { LogUnavailableError } from '@runledger/log';
import { taskStream } from '../index.js';
import { create, start, twoLedgers } from '../testing/ledgers.js';

/** Task a has claimed the workspace, and `onStart` runs just before its start is appended. */
async function contest(onStart: (ledgers) => Promise<unknown>) {
  const ledgers = await twoLedgers();
  const { log, one } = ledgers;
  for (const id of ['a', 'b']) await create(one, id, { workspace: 'w' });
  const reallyAppend = log.append.bind(log);
  const spy = jest.spyOn(log, 'append').mockImplementation(async (stream, ...rest) => {
    if (stream === taskStream('default', 'a')) {
      spy.mockRestore();
      await onStart(ledgers);
    }
    return reallyAppend(stream, ...rest);
  });
  return { ...ledgers, first: await start(one, 'a', 'ra').catch((error) => error) };
}

const crash = () => Promise.reject(new LogUnavailableError('The process died'));

it('leaves a fresh claim to its claimant, who can still use it', async () => {
  const { other } = await contest(crash);
  expect(await start(other, 'b', 'rb')).toMatchObject({ code: 'workspace_busy', particulars: { taskId: 'a' } });
  expect(await start(other, 'a', 'ra')).toMatchObject({ run: { id: 'ra' } });
});

it('takes over a claim that was never used', async () => {
  const { time, other } = await contest(crash);
  time.ms += 2000;
  expect(await start(other, 'b', 'rb')).toMatchObject({ run: { id: 'rb' } });
});

it('refuses a claimant that wakes after its claim was taken over', async () => {
  let second;
  const { first } = await contest(async ({ time, other }) => {
    time.ms += 2000;
    second = await start(other, 'b', 'rb');
  });
  expect([first, second]).toMatchObject([{ code: 'workspace_busy' }, { run: { id: 'rb' } }]);
});
