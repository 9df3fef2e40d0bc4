import { afterEach, expect, it } from '@jest/globals';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { newFolder } from '../testing/turns.js';
import { Family, type Leader, startLeader } from './family.js';
import { identify, type Identity, isAlive } from './identity.js';

const started: Identity[] = [];
afterEach(() => {
  for (const one of started.splice(0)) if (isAlive(one)) process.kill(one.pid, 'SIGKILL');
});

/** Runs a script that leaves one process behind, and prints that one's pid once it is as it will stay. */
async function orphan(wrapper: string) {
  const cwd = newFolder();
  const script = `read _ && mkfifo ready && { ${wrapper} sh -c 'trap "" TERM; echo $$ > ready; exec sleep 600' & } && cat ready`;
  const launch = { file: '/bin/sh', args: ['-c', script], cwd, env: { PATH: '/usr/bin:/bin' }, log: join(cwd, 'log') };
  let leader!: Leader;
  await once(await startLeader(launch, (recorded) => (leader = recorded)), 'exit');
  const child = identify(Number(readFileSync(launch.log, 'utf8')))!;
  started.push(child);
  return { leader, child };
}

it.each(['', 'setsid'])('ends what a dead leader left behind (%s), though it ignores SIGTERM', async (wrapper) => {
  const { leader, child } = await orphan(wrapper);
  const family = new Family(leader);
  expect([family.isGone(), await family.end(50), isAlive(child), family.isGone()]).toEqual([false, true, false, true]);
});

it('neither signals nor vouches for a member of the group that it cannot tell is its own', async () => {
  const { leader, child } = await orphan('env -i');
  expect([await new Family(leader).end(), isAlive(child)]).toEqual([false, true]);
  expect([await new Family(leader, child).end(), isAlive(child)]).toEqual([true, false]);
});

it('knows a process that was forked just as its parent was killed', async () => {
  const { leader, child } = await orphan('env -i');
  const family = new Family(leader);
  const momentAgo = { members: [], sessions: [leader.pid], hasStrangers: false };
  expect([family.census().members, family.census(momentAgo).members]).toMatchObject([[], [child]]);
});

it('leaves alone a later process that has the same pid', async () => {
  const { child } = await orphan('setsid');
  const earlier = child.fingerprint.replace(/\d+$/, (ticks) => String(Number(ticks) - 1));
  for (const fingerprint of [earlier, 'another-boot:1:1'])
    expect([await new Family({ pid: child.pid, fingerprint, marker: 'old' }).end(), isAlive(child)]).toEqual([
      true,
      true,
    ]);
});

it('lets no program run that could not be put on record', async () => {
  const cwd = newFolder();
  const launch = { file: '/bin/sh', args: ['-c', 'read _ && : > ran'], cwd, env: {}, log: join(cwd, 'log') };
  let leader!: Leader;
  const diskFull = (recorded: Leader) => {
    leader = recorded;
    throw new Error('The disk is full.');
  };
  await expect(startLeader(launch, diskFull)).rejects.toThrow('full');
  while (isAlive(leader)) await new Promise((resolve) => setTimeout(resolve, 10));
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});
