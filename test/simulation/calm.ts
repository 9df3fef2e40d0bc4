import { tickTask } from '@runledger/ledger';
import { recover } from './actors/recovery.js';
import { inspect, takeWork } from './actors/workers.js';
import { followNext } from './checks/next.js';
import { tenant, type World } from './world/world.js';

const maxRounds = 60;
const maxTurns = 200;

/**
 * Nothing fails any more, agents finish their work, and people do what each view says. Every task must then close,
 * which shows that whoever a task rested with could really move it.
 */
export async function settle(world: World): Promise<void> {
  const taskIds = world.scenario.tasks.map(({ id }) => id);
  // A controller that went down may never be replaced, and then only silence tells.
  if (world.dice.chance(0.5)) {
    for (const taskId of taskIds) {
      const controller = world.dice.pick(world.reality.livingControllers);
      const { runs } = (await inspect(world, taskId)).view();
      if (runs.at(-1)?.state === 'running') await world.scheduler.run(() => recover(world, taskId, controller));
    }
  }
  let open = taskIds;
  for (let round = 0; round < maxRounds && !world.failure; round++) {
    let moved = false;
    for (const taskId of open) moved = (await advance(world, taskId)) || moved;
    const tasks = await Promise.all(taskIds.map((id) => inspect(world, id)));
    open = taskIds.filter((_, index) => !tasks[index].closed || tasks[index].work());
    if (open.length === 0) return;
    if (!moved && !(await nextTimer(world, taskIds))) break;
  }
  const views = await Promise.all(open.map(async (id) => [id, (await inspect(world, id)).view().next]));
  world.fail('no_dead_end', `In calm, these never closed: ${JSON.stringify(Object.fromEntries(views))}.`);
}

export async function finishRoutines(world: World, taskId: string): Promise<boolean> {
  let turns = 0;
  for (let given = true; given && turns < maxTurns; turns += Number(given))
    await world.scheduler.run(async () => (given = world.scheduler.giveTurn(taskId, world.dice)));
  return turns > 0;
}

async function advance(world: World, taskId: string): Promise<boolean> {
  let moved = false;
  await world.scheduler.run(async () => {
    moved = await followNext(world, taskId);
    // A closed task has no `next`, but its run may still need finalizing.
    const work = moved ? null : (await inspect(world, taskId)).work();
    if (work?.kind !== 'finalization') return;
    moved = true;
    await takeWork(world, work);
  });
  return (await finishRoutines(world, taskId)) || moved;
}

/** Everyone is waiting, so time passes until the first timer. False if there is none. */
async function nextTimer(world: World, taskIds: string[]): Promise<boolean> {
  const timers = await Promise.all(taskIds.map(async (id) => ({ id, due: (await inspect(world, id)).wakeAt() })));
  const [first] = timers
    .flatMap(({ id, due }) => (due === null ? [] : [{ id, due, dueMs: Date.parse(due) }]))
    .sort((a, b) => a.dueMs - b.dueMs);
  if (!first) return false;
  world.waitUntil(first.dueMs);
  world.tell(`the timer of ${first.id} fires`);
  await tickTask(world.steady, tenant, first.id);
  if ((await inspect(world, first.id)).wakeAt() === first.due)
    world.fail('no_dead_end', `The timer of ${first.id} is due again as soon as it has fired.`);
  return true;
}
