import { newestRun, type RunState } from '@runledger/domain';
import { Rejection } from '@runledger/ledger';
import type { FactInput } from '@runledger/protocol';
import type { AgentProcess, Controller } from '../world/reality.js';
import { tenant, type World } from '../world/world.js';
import { startController } from './controller.js';
import { Reporter, type Report } from './reporter.js';
import { stopAndProve, supervise } from './supervision.js';

const readRun = async (world: World, taskId: string): Promise<RunState | undefined> =>
  newestRun((await world.steady.reader.read(tenant, taskId)).task);

const holderOf = (world: World, run: RunState | undefined): Controller | undefined =>
  world.reality.controllers.find(({ name }) => name === run?.controllerId);

/** The controller of the task's run goes down, perhaps with its host's processes, and another starts in its place. */
export async function crashController(world: World, taskId: string): Promise<void> {
  const { dice, reality, scheduler } = world;
  const run = await readRun(world, taskId);
  const controller = holderOf(world, run);
  if (!run || !controller?.alive) return;
  controller.alive = false;
  const manner = dice.pick(['alone', 'with its host', 'with its host', 'gracefully']);
  world.tell(`${controller.name} goes down ${manner}`);
  if (manner === 'with its host') {
    for (const process of reality.processes)
      if (process.host === controller.host && process.claim.placement === 'local') process.alive = false;
  }
  const heir = startController(world, controller.host);
  for (let claimants = dice.pick([0, 1, 1, 1, 2]); claimants > 0; claimants--) {
    const claimant = claimants === 1 ? heir : dice.pick(reality.livingControllers);
    scheduler.launch(() => scheduler.turn(taskId, claimant).then(() => recover(world, taskId, claimant)));
  }
  if (manner !== 'gracefully') return;
  const lastWords = new Reporter(world, { ...controller, alive: true }, taskId, run.id, run.generation);
  await lastWords.report(['native.restart_observed', { restartKind: 'graceful', signal: 'SIGTERM' }]);
}

/** A controller says truthfully what it can see of another's run, and does as it is told. */
export async function recover(world: World, taskId: string, controller: Controller): Promise<void> {
  const run = await readRun(world, taskId);
  const previous = holderOf(world, run);
  if (!run || !previous || previous === controller) return;
  const process = world.reality.processOf(run.id, run.attempt.attempt);
  const line = new Reporter(world, controller, taskId, run.id, run.generation);
  if (process?.claim.placement === 'remote' && !previous.alive && world.dice.chance(0.5))
    await line.report(stopAndProve(process));

  const sighting = look(world, controller, previous, run, process);
  await line.hesitate();
  const answer = await line.report(['native.restart_observed', sighting]);
  if (answer instanceof Rejection || !process) return;
  const transition = answer.decisions.find(({ type }) => type === 'native.recovery.transition')?.data;
  if (transition?.runnerDisposition === 'reattach_existing_runner')
    await supervise(new Reporter(world, controller, taskId, run.id, Number(transition.controllerGeneration)), process);
  else if (transition?.runnerDisposition === 'blocked' && process.host === controller.host && world.dice.chance(0.5))
    await line.report(stopAndProve(process));
}

function look(world: World, controller: Controller, previous: Controller, run: RunState, process?: AgentProcess) {
  const truth = process?.alive ? 'alive' : 'absent';
  // Looking for a recorded pid on the wrong host finds nothing, however alive the process is.
  const elsewhere = run.process.identity ? 'absent' : 'unknown';
  const canSee = run.claim.placement === 'remote' || controller.host === (process ?? previous).host;
  const runner = canSee ? truth : elsewhere;
  return {
    restartKind: world.dice.pick(['hot', 'hard']),
    controllerId: controller.name,
    host: controller.host,
    previousController: world.mishap(0.1) ? 'unknown' : previous.alive ? 'alive' : 'absent',
    runner,
    provider: world.mishap(0.1) ? 'unknown' : runner,
  } satisfies FactInput<'native.restart_observed'>;
}

/** A second observer reports the failure of an attempt that is already over. */
async function repeatFailure(world: World, taskId: string, run: RunState): Promise<void> {
  const line = new Reporter(world, { name: 'a reaper', host: 'host1', alive: true }, taskId, run.id, run.generation);
  await line.report(['run.failed', { code: 'process_lost', retryable: false, providerWorkStarted: true }]);
}

/** A controller that lost its run long ago speaks up as if it had not. */
export async function haunt(world: World, taskId: string): Promise<void> {
  const run = await readRun(world, taskId);
  if (run?.nextAttempt) return repeatFailure(world, taskId, run);
  if (!run || run.generation === 1) return;
  const ghost = { name: 'a stale controller', host: 'host1', alive: true };
  const line = new Reporter(world, ghost, taskId, run.id, world.dice.between(1, run.generation - 1));
  const reports: Report[] = [
    ['native.process_start_requested', {}],
    ['run.failed', { code: 'process_lost', retryable: true, providerWorkStarted: false }],
    ['native.remote_environment_released', { environmentId: 'old' }],
    ['finalization.attempted', { outcome: 'ok' }],
  ];
  await line.report(world.dice.pick(reports));
}
