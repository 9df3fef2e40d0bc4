import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Failure } from '../drivers/translator.js';
import { Family, graceMs, startLeader } from '../processes/family.js';
import { isRefused } from '../refusal.js';
import { agentEnvironment } from '../staging/environment.js';
import { lastLines } from '../state/files.js';
import type { Seat } from '../state/seat.js';
import { type Context, messageOf, placeWorkspace, unfinalized } from './context.js';
import { Hold } from './hold.js';
import type { Work } from './launch.js';

type Setback = Pick<Failure, 'code' | 'detail'>;

const timeLimitMs = 30 * 60_000;

/** Only the controller that has a run's work can finalize it, unless a person has said that this one is to. */
export function mayFinalize(context: Context, { runId = '', generation = 0 }: Work): boolean {
  return context.settings.takeOver || generation <= (unfinalized(context, runId).read()?.generation ?? 0);
}

/** Makes one attempt. The ledger counts failures, and says when the next is due. */
export async function finalize(context: Context, seat: Seat, work: Work): Promise<void> {
  const run = (await context.ledger.getTask(work.taskId)).runs.find(({ id }) => id === work.runId);
  // The list of work can lag behind an attempt that was just made.
  const isOpen = run?.finalization.phase === 'pending' || run?.finalization.phase === 'retryable_failure';
  if (!run || !isOpen || run.generation !== work.generation || (run.finalization.dueAt ?? '') > work.dueAt) return;

  const hold = new Hold(context, work.taskId, run.id, run.generation);
  const note = unfinalized(context, run.id);
  let { cwd, generation = 0 } = note.read() ?? {};
  if (cwd === undefined || generation < run.generation) {
    await hold.observeRestart({ runner: 'unknown', provider: 'unknown' });
    [cwd, generation] = [await placeWorkspace(context, work.taskId), hold.run.generation];
    note.write({ cwd, generation });
  }

  const began = Date.now();
  const setback = await runCommand(hold, seat, cwd).catch((error: unknown) => ({
    code: 'finalize_command_failed',
    detail: messageOf(error),
  }));
  // An attempt that a shutdown cut short is not a failure. The next controller makes it again.
  if (setback && context.shutdown.aborted) return;
  hold.phase('sync_back', Date.now() - began, !setback);
  await hold.reportTimings();
  await report(hold, setback);
}

async function report(hold: Hold, setback: Setback | undefined): Promise<void> {
  const attempt = setback ? ({ outcome: 'failed', cause: setback.code } as const) : ({ outcome: 'ok' } as const);
  try {
    const decisions = await hold.facts.report('finalization.attempted', attempt);
    if (decisions.some(({ type }) => type === 'run.finalized')) unfinalized(hold.context, hold.runId).remove();
  } catch (error) {
    if (!isRefused(error, 'finalization_not_open', 'not_due')) throw error;
  }
  if (setback) hold.tell('finalization_failed', `${setback.code}: ${setback.detail ?? ''}`, true);
  else hold.tell('run_finalized', `Finalized ${hold.runId}.`);
}

async function runCommand({ context, taskId, runId }: Hold, seat: Seat, cwd: string): Promise<Setback | undefined> {
  const { finalize: command, server } = context.settings;
  if (command === undefined)
    return { code: 'finalize_command_missing', detail: 'Start the controller with --finalize.' };
  const log = join(seat.path, 'finalize.log');
  rmSync(log, { force: true });
  const env = { ...agentEnvironment(server.token), RUNLEDGER_TASK_ID: taskId, RUNLEDGER_RUN_ID: runId };
  const args = ['-c', 'read -r _ && exec /bin/sh -c "$0"', command];
  const child = await startLeader({ file: '/bin/sh', args, cwd, env, log }, (finalizer) =>
    seat.save({ taskId, finalizer }),
  );

  const cutShort = new AbortController();
  const cut = (): void => cutShort.abort();
  const timer = setTimeout(cut, context.shutdown.aborted ? 0 : timeLimitMs);
  context.shutdown.addEventListener('abort', cut);
  const exited = await once(child, 'exit', { signal: cutShort.signal }).catch(() => undefined);
  clearTimeout(timer);
  context.shutdown.removeEventListener('abort', cut);
  await endFinalizer(seat);
  if (!exited) return { code: 'finalize_command_timed_out', detail: lastLines(log) };
  const detail = `Exit status ${String(child.exitCode ?? child.signalCode)}. ${lastLines(log)}`;
  return child.exitCode === 0 ? undefined : { code: 'finalize_command_failed', detail };
}

/** Two runs of the command never overlap, even when the controller that began the first was killed. */
export async function endFinalizer(seat: Seat): Promise<void> {
  const { finalizer } = seat.record;
  if (!finalizer) return;
  if (!(await new Family(finalizer).end(graceMs))) throw new Error('The finalization command could not be ended.');
  seat.save({ finalizer: undefined });
}
