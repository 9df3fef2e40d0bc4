import { describe, expect, it } from '@jest/globals';
import { setImmediate } from 'node:timers/promises';
import { LogUnavailableError } from '../log.js';
import { GroupQueue } from './group-queue.js';

function setUp(during: Promise<void> = Promise.resolve()) {
  const groups: string[] = [];
  const run = async (names: string[]) => {
    groups.push(names.join(''));
    await during;
    if (names.includes('!')) throw new Error('failed');
  };
  const queue = new GroupQueue(run, { group: { count: 3, bytes: 10 }, queue: { count: 8, bytes: 100 } });
  return { groups, submit: (name: string, bytes = 1) => queue.submit(name, { count: 1, bytes }, name) };
}

describe('GroupQueue', () => {
  it('never adds to a group that has started', async () => {
    let finish = () => {};
    const { groups, submit } = setUp(new Promise((resolve) => (finish = resolve)));
    const first = submit('a');
    await setImmediate();
    const later = [submit('b'), submit('c')];
    finish();
    expect((await Promise.all([first, ...later])).map(({ index }) => index)).toEqual([0, 0, 1]);
    expect(groups).toEqual(['a', 'bc']);
  });

  it('starts a new group at a bound, or when a key repeats', async () => {
    const { groups, submit } = setUp();
    await Promise.all([...[...'abcdd'].map((name) => submit(name)), submit('e', 50), submit('f')]);
    expect(groups).toEqual(['abc', 'd', 'd', 'e', 'f']);
  });

  it('refuses what the queue has no room for, until it has drained', async () => {
    const { groups, submit } = setUp();
    const byCount = [...'abcdefgh'].map((name) => submit(name));
    await expect(submit('x')).rejects.toThrow(LogUnavailableError);
    await Promise.all(byCount);
    const byBytes = submit('i', 100);
    await expect(submit('x')).rejects.toThrow(LogUnavailableError);
    await byBytes;
    expect(groups).toEqual(['abc', 'def', 'gh', 'i']);
  });

  it('goes on after a group fails', async () => {
    const { submit } = setUp();
    const results = await Promise.allSettled([...'a!bc'].map((name) => submit(name)));
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected', 'fulfilled']);
  });
});
