import type { Claim, Work } from '@runledger/domain';
import { Rejection, startRun, type Ledger, type StartedRun } from '@runledger/ledger';
import { checkOffer, checkSpawn } from '../checks/reality.js';
import type { AgentProcess, Controller } from '../world/reality.js';
import { callerOf, type World } from '../world/world.js';
import { Reporter, type Report } from './reporter.js';
import { Runner } from './runner.js';
import { checkpointOf, identityOf, supervise } from './supervision.js';

export function startController(world: World, host: string): Controller {
  const controller = { name: world.newId('c'), host, alive: true };
  world.reality.controllers.push(controller);
  return controller;
}

/** A start of whatever the task is owed, and what its controller does once that is granted. */
export function prepareStart(world: World, taskId: string, { agent, runId }: Pick<Work, 'agent' | 'runId'>) {
  const { dice, temper } = world;
  const controller = dice.pick(world.reality.livingControllers);
  const source = world.newId('runner');
  const claim: Claim = {
    id: runId !== undefined && dice.chance(0.5) ? runId : world.newId('r'),
    agent,
    controllerId: controller.name,
    sessionId: source,
    sourceInstanceId: source,
    mode: dice.chance(temper.legacy) ? 'legacy' : 'native',
    placement: dice.chance(temper.remote) ? 'remote' : 'local',
    finalizer: world.mishap(temper.controllerFinalizes) ? 'controller' : 'ledger',
    toolContract: world.mishap(0.05) ? 'other-tools' : null,
  };
  return {
    controller,
    what: `start ${taskId} as ${claim.id} (${agent}, ${claim.mode}, ${claim.placement}, ${claim.finalizer})`,
    request: (ledger: Ledger) => startRun(ledger, callerOf('controller', controller.name), taskId, claim),
    carryOut: (started: StartedRun) => {
      checkOffer(world, taskId, started);
      const line = new Reporter(world, controller, taskId, started.run.id, started.run.generation);
      return launch(line, started, { ...claim, ...kindOf(world, taskId, started.run.id) });
    },
  };
}

/** A later attempt is of the kind that its run began as. */
function kindOf(world: World, taskId: string, runId: string): Partial<Claim> {
  const first = world.entriesOf(taskId).find((entry) => entry.type === 'run.started' && entry.runId === runId);
  return first?.type === 'run.started' ? { mode: first.data.claim.mode, placement: first.data.claim.placement } : {};
}

async function launch(line: Reporter, started: StartedRun, claim: Claim): Promise<void> {
  const { world, controller, taskId } = line;
  await line.hesitate();
  const inherited = started.resume.runId === line.runId ? undefined : started.resume.checkpoint;
  if (inherited && world.mishap(0.7))
    await line.report(checkpointOf(world.mishap(0.1) ? 'another-session' : inherited.providerSessionId, null));
  if (inherited && world.mishap(0.05)) await line.report(checkpointOf(inherited.providerSessionId, 'rebound'));
  if (world.mishap(0.05)) await line.report(['native.controller_checkpoint_saved', { digest: line.runId }]);
  // A follow-up that fails before it begins is what the resume selector has to see past.
  if (world.mishap(world.temper.bootFailure * (inherited ? 2 : 1))) {
    const data = { retryable: world.dice.chance(inherited ? 0.3 : 0.6), released: world.dice.chance(0.8) };
    await line.report(['run.failed', { code: 'boot_failed', providerWorkStarted: false, ...data }]);
    if (!data.released && world.dice.chance(0.5)) await line.report(['native.controller_released', {}]);
    return;
  }
  if ((await line.report(['native.process_start_requested', {}])) instanceof Rejection) return;
  await line.hesitate();
  if (world.reality.condemned.has(line.runId)) return;

  const pid = world.reality.processes.length + 1;
  const process: AgentProcess = {
    ...{ name: `p${pid}`, taskId, started, claim, host: controller.host, pid },
    ...{ alive: true, session: null, finished: false, signedOff: false, effects: [], answered: new Set() },
  };
  world.note(`${claim.mode} ${claim.placement} process`, `${controller.name} spawns ${process.name} for ${line.runId}`);
  checkSpawn(world, process);
  world.reality.processes.push(process);
  world.scheduler.launch(() => new Runner(world, process).work());

  await line.hesitate();
  if (claim.placement === 'local')
    await line.report(['native.process_identity_recorded', { ...identityOf(process), startFingerprint: process.name }]);
  await supervise(line, process);
}

export function prepareFinalization(world: World, { taskId, runId = '', generation = 0 }: Work) {
  const line = new Reporter(world, world.dice.pick(world.reality.livingControllers), taskId, runId, generation);
  const failure = world.dice.pick([
    { cause: 'status_cas_exhausted' },
    { cause: 'side_effect_planning_failed' },
    { cause: 'disk_full', scope: 'workspace' },
    { cause: 'delivery_failed' },
  ]);
  const fails = world.mishap(world.temper.finalizationFailure);
  const report: Report = ['finalization.attempted', fails ? { outcome: 'failed', ...failure } : { outcome: 'ok' }];
  return { line, report };
}
