import { existsSync } from 'node:fs';
import type { Attempt, Seat } from '../state/seat.js';
import type { Context } from './context.js';
import { Hold } from './hold.js';
import { dispatch, handOver, sendClaim } from './launch.js';
import { relay, retire, salvage } from './retire.js';
import { settle } from './settle.js';
import { supervise } from './supervise.js';

/** Takes up an attempt from wherever its controller left it. */
export async function adopt(context: Context, seat: Seat, taskId: string, attempt: Attempt): Promise<void> {
  const run = attempt.run ?? (await sendClaim(context, seat, taskId, attempt.claim))?.run;
  if (!run) return;
  const known = (await context.ledger.getTask(taskId)).runs.find(({ id }) => id === run.id);
  // The ledger refuses a generation that has been passed, and that is how a fenced seat finds out.
  const hold = new Hold(context, taskId, run.id, Math.min(run.generation, known?.generation ?? run.generation));
  if (!attempt.job || !seat.runnerIsAlive || known?.state !== 'running') {
    await settle(hold, seat, { foundDead: true });
    return;
  }

  const waiting = existsSync(seat.folder.draftTicket.path);
  if (waiting && !(await dispatch(hold, seat))) return;
  await hold.heartbeat();
  seat.note({ run: { id: run.id, generation: hold.run.generation + 1 } });
  const disposition = await hold.observeRestart({ runner: 'alive', provider: 'unknown' });
  if (disposition !== 'reattach_existing_runner') {
    await settle(hold, seat, {});
    return;
  }
  if (waiting) handOver(seat);
  hold.tell('run_adopted', `Adopted ${run.id}, whose runner is still at work.`);
  await supervise(hold, seat);
}

/** Once the processes of a run that was taken away have ended by themselves, their output is still evidence. */
export async function clearFenced(context: Context, seat: Seat, { run }: Attempt): Promise<void> {
  salvage(seat, true);
  if (run) await relay(context, seat, run.id);
  seat.save({ attempt: undefined });
  await retire(context, seat);
}
