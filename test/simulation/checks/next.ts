import type { Work } from '@runledger/domain';
import { Rejection } from '@runledger/ledger';
import type { Next } from '@runledger/protocol';
import { prepareFinalization, prepareStart } from '../actors/controller.js';
import * as people from '../actors/people.js';
import { inspect } from '../actors/workers.js';
import { agents } from '../scenario.js';
import type { World } from '../world/world.js';
import { probe } from './probe.js';
import { probeRetry } from './retry.js';

/** Does what the task's view says comes next, which must be accepted. False if that is only to wait. */
export async function followNext(world: World, taskId: string): Promise<boolean> {
  const task = await inspect(world, taskId);
  const { next, status, retry, presentation } = task.view();
  const deadEnd = (why: string) =>
    world.fail('no_dead_end', `${taskId} is ${status}, next is ${JSON.stringify(next)}, ${why}.`);
  if ((next === null) !== (status === 'done' || status === 'cancelled')) deadEnd('which do not agree');
  if (next === null) return false;
  world.note(`next ${next.action}`, `${taskId} shows ${presentation.state} (${presentation.reason}): ${next.action}`);

  if (next.dueAt !== undefined && next.dueAt > world.clock()) {
    world.waitUntil(Date.parse(next.dueAt));
    return true;
  }
  let answer: unknown;
  switch (next.action) {
    case 'finish':
    case 'finish_run':
    case 'acknowledge_stop':
      return false;
    case 'retry':
      if (!retry.allowed) deadEnd('but Retry is not offered');
      await probeRetry(world, taskId);
      break;
    case 'start_run':
    case 'finalize': {
      const work = task.work();
      if (work?.kind === (next.action === 'finalize' ? 'finalization' : 'run')) answer = await serve(world, work);
      else deadEnd(`but the work queue holds ${JSON.stringify(work)}`);
      break;
    }
    default:
      answer = await probe(world, wishFor(world, next.taskId ?? taskId, next));
  }
  if (answer instanceof Rejection) deadEnd(`but that is refused with ${answer.code}`);
  return true;
}

async function serve(world: World, work: Work): Promise<unknown> {
  if (work.kind === 'finalization') {
    const { line, report } = prepareFinalization(world, work);
    return probe(world, { what: `finalize ${line.runId}`, request: line.request(report) });
  }
  const start = prepareStart(world, work.taskId, work);
  const started = await probe(world, start);
  if (!(started instanceof Rejection)) world.scheduler.launch(() => start.carryOut(started));
  return started;
}

function wishFor(world: World, taskId: string, { action, runId = '', requestId = '' }: Next): people.Wish {
  switch (action) {
    case 'assign':
      return people.edit(world, taskId, { assignee: world.dice.pick(agents) });
    case 'set_status':
      return people.edit(world, taskId, { status: 'todo' });
    case 'edit_dependencies':
      return people.edit(world, taskId, { blockedBy: [] });
    case 'message':
      return people.message(world, taskId);
    case 'answer':
      return people.answer(world, taskId, requestId);
    case 'resume':
      return people.steer(world, taskId, 'task.resumed');
    case 'attest':
      return people.attest(world, taskId, runId);
    default:
      throw new Error(`Nobody knows how to ${action}.`);
  }
}
