import { createTask, Ledger, Rejection, type Clock } from '@runledger/ledger';
import type { MemoryLog } from '@runledger/log';
import { startController } from './actors/controller.js';
import { survey } from './actors/workers.js';
import { finishRoutines, settle } from './calm.js';
import { checkAcknowledgements, checkCaches, checkMessages, checkWorkspace } from './checks/aftermath.js';
import { Dice } from './dice.js';
import { moves } from './moves.js';
import { scenarioOf, type Scenario } from './scenario.js';
import { startApi } from './world/network.js';
import { callerOf, tenant, World, type Failure } from './world/world.js';

export interface Simulation {
  log: MemoryLog;
  /** An api process on that log, with the seed's policy and the clock below. */
  ledger: Ledger;
  /** Stopped at the moment that the simulation ended. An api process with a skewed clock may have recorded later. */
  clock: Clock;
  tenant: string;
  taskIds: string[];
  failure: Failure | undefined;
  /** The decisions (`type reason`), facts, views, refusals and mishaps that occurred. */
  reached: ReadonlySet<string>;
  recordCount: number;
}

export interface Options {
  /** Receives a line for everything that happens. */
  history?: string[];
  /** False leaves the tasks as the storm left them. Otherwise they all end closed. */
  calm?: boolean;
}

/** Runs one seed. The same seed writes the same records, apart from their salts and hashes. */
export const simulate = (seed: number, options?: Options): Promise<Simulation> => play(scenarioOf(seed), options);

export async function play(scenario: Scenario, { history, calm = true }: Options = {}): Promise<Simulation> {
  const world = new World(scenario, history);
  const taskIds = scenario.tasks.map(({ id }) => id);
  await populate(world);
  await storm(world);
  audit(world);
  if (calm && !world.failure) {
    world.tell('calm begins');
    world.calm = true;
    for (const taskId of taskIds) await finishRoutines(world, taskId);
    await settle(world).catch((error: Error) => world.fail('no_exception', String(error.stack)));
    audit(world);
  }
  await world.scheduler.run(() => checkMessages(world));
  const { log, clock, failure, reached, records } = world;
  return { log, ledger: world.steady, clock, tenant, taskIds, failure, reached, recordCount: records.length };
}

async function populate(world: World): Promise<void> {
  world.steady = await Ledger.open(world.log, { clock: world.clock, policy: world.scenario.policy });
  for (const slot of [0, 1]) await startApi(world, slot);
  for (const host of ['host1', 'host1', 'host2']) startController(world, host);
  for (const task of world.scenario.tasks) {
    const created = await createTask(world.steady, callerOf('person', 'person1'), task);
    if (created instanceof Rejection) throw new Error(created.detail);
  }
}

async function storm(world: World): Promise<void> {
  const { scheduler, scenario } = world;
  for (const { move, taskId, seed, faulty } of scenario.steps) {
    if (world.failure) return;
    world.dice = new Dice(seed);
    world.faulty = faulty;
    for (let left = move === 'work' ? scenario.temper.pace : 1; left > 0; left--)
      await scheduler.run(() => moves[move](world, taskId));
    await scheduler.endStep();
  }
  world.dice = new Dice(scenario.seed);
  world.faulty = false;
  await scheduler.endStalls();
  await scheduler.run(() => checkCaches(world));
  for (const { id } of scenario.tasks) await scheduler.run(() => survey(world, id));
}

function audit(world: World): void {
  checkWorkspace(world);
  checkAcknowledgements(world);
}
