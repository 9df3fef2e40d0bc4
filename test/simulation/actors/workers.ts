import { dependencyState, pendingWork, verdicts, view, wakeAt, type Work } from '@runledger/domain';
import { contextNow, Rejection, tickTask } from '@runledger/ledger';
import { ask } from '../world/network.js';
import { tenant, type World } from '../world/world.js';
import { prepareFinalization, prepareStart } from './controller.js';

/** What the read models would hold for the task if they were up to date. */
export async function inspect(world: World, taskId: string) {
  const snapshot = await world.steady.reader.read(tenant, taskId);
  const args = [world.steady.rules.current, snapshot.task, await contextNow(world.steady, snapshot)] as const;
  const closed = dependencyState(snapshot.task) !== 'open';
  return {
    closed,
    verdicts: () => verdicts(...args),
    view: () => view(...args),
    work: () => pendingWork(...args),
    wakeAt: () => wakeAt(...args),
  };
}

/** Counts the reasons that no record holds, since only a view or the work queue gives them. */
export async function survey(world: World, taskId: string): Promise<void> {
  const task = await inspect(world, taskId);
  const verdicts = { ...task.verdicts(), queue: task.work() };
  for (const [answer, verdict] of Object.entries(verdicts))
    if (verdict) world.reached.add(`view ${answer} ${verdict.reason}`);
}

export async function claim(world: World, taskId: string, work: Pick<Work, 'agent' | 'runId'>): Promise<void> {
  const { controller, what, request, carryOut } = prepareStart(world, taskId, work);
  const started = await ask(world, controller, what, request);
  if (!(started instanceof Rejection)) await carryOut(started);
}

/** A controller takes an item from the work queue, usually once it is due. */
export async function takeWork(world: World, work: Work): Promise<void> {
  if (!world.mishap(0.15)) world.waitUntil(Date.parse(work.dueAt));
  if (work.kind === 'run') return claim(world, work.taskId, work);
  const { line, report } = prepareFinalization(world, work);
  await line.report(report);
}

/** Time passes until the task's timer is due, and it fires. */
export async function fireTimer(world: World, taskId: string): Promise<void> {
  const due = (await inspect(world, taskId)).wakeAt();
  if (due === null) return;
  world.waitUntil(Date.parse(due));
  await ask(world, { name: 'a timer', alive: true }, `tick ${taskId}`, (ledger) => tickTask(ledger, tenant, taskId));
}
