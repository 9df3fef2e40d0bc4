import { statusSchema } from '@runledger/protocol';
import * as people from './actors/people.js';
import { crashController, haunt, recover } from './actors/recovery.js';
import { claim, fireTimer, inspect, takeWork } from './actors/workers.js';
import { blunder } from './checks/blunders.js';
import { followNext } from './checks/next.js';
import { probeRetry } from './checks/retry.js';
import { agents, type Move } from './scenario.js';
import { ask, startApi } from './world/network.js';
import type { World } from './world/world.js';

const wish = (world: World, { what, request }: people.Wish) =>
  ask(world, { name: 'a person', alive: true }, what, request);

/** Usually the newest run of the task, and sometimes an older one, as a stale page would show. */
function someRun(world: World, taskId: string): string | undefined {
  const runIds = world.entriesOf(taskId).flatMap((entry) => (entry.type === 'run.started' ? [entry.runId] : []));
  return world.dice.chance(0.85) ? runIds.at(-1) : world.dice.pick(runIds);
}

/** Whoever has work in hand goes on with it. Failing that, the queue is served, or the view's advice is taken. */
async function work(world: World, taskId: string): Promise<void> {
  if (world.scheduler.giveTurn(taskId, world.dice)) return;
  const task = await inspect(world, taskId);
  const due = task.work();
  if (due) await takeWork(world, due);
  else if (world.dice.chance(0.6)) await followNext(world, taskId);
}

async function retry(world: World, taskId: string): Promise<void> {
  const runId = someRun(world, taskId);
  if (runId === undefined || world.dice.chance(0.5)) return probeRetry(world, taskId);
  const presses = Array.from({ length: world.dice.between(1, 2) }, () => people.retry(world, taskId, runId));
  await Promise.all(presses.map((press) => wish(world, press)));
}

/** Half of the time two people make two tasks depend on each other at once. */
async function depend(world: World, taskId: string): Promise<void> {
  const other = world.dice.pick(world.scenario.tasks).id;
  const edits = [people.edit(world, taskId, { blockedBy: other === taskId ? [] : [other] })];
  if (other !== taskId && world.dice.chance(0.5)) edits.push(people.edit(world, other, { blockedBy: [taskId] }));
  await Promise.all(edits.map((edit) => wish(world, edit)));
}

export const moves: Record<Move, (world: World, taskId: string) => Promise<unknown>> = {
  work,
  retry,
  depend,
  haunt,
  blunder,
  follow: followNext,
  timer: fireTimer,
  crash_controller: crashController,
  // Two controllers claim at once, with no regard for the queue.
  claim: (world, taskId) =>
    Promise.all(
      [taskId, world.dice.pick(world.scenario.tasks).id].map((id) =>
        claim(world, id, { agent: world.dice.pick(agents) }),
      ),
    ),
  message: (world, taskId) => wish(world, people.message(world, taskId)),
  stop: (world, taskId) => wish(world, people.steer(world, taskId, 'task.stop_requested')),
  pause: (world, taskId) => wish(world, people.steer(world, taskId, 'task.paused')),
  resume: (world, taskId) => wish(world, people.steer(world, taskId, 'task.resumed')),
  status: (world, taskId) => wish(world, people.edit(world, taskId, { status: world.dice.pick(statusSchema.options) })),
  assign: (world, taskId) => wish(world, people.edit(world, taskId, { assignee: world.dice.pick([...agents, null]) })),
  attest: async (world, taskId) => {
    const runId = someRun(world, taskId);
    if (runId !== undefined) await wish(world, people.attest(world, taskId, runId));
  },
  wait: async (world) => world.waitUntil(world.nowMs + world.dice.pick([1000, 5000, 30_000, 1_200_000])),
  recover: (world, taskId) => recover(world, taskId, world.dice.pick(world.reality.livingControllers)),
  crash_api: (world) => {
    const slot = world.dice.between(0, world.apis.length - 1);
    world.note('api crash', `${world.apis[slot].name} crashes and starts again`);
    return startApi(world, slot);
  },
};
