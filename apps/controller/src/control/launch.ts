import { renameSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ResponseOf } from '@runledger/client';
import { newId } from '@runledger/client/new-id.js';
import { startLeader } from '../processes/family.js';
import { isFenced, isRefusal } from '../refusal.js';
import type { Claim, Seat } from '../state/seat.js';
import { type Context, messageOf } from './context.js';
import { Hold, processOf } from './hold.js';
import { prepare, type Start } from './prepare.js';
import { settle } from './settle.js';
import { supervise } from './supervise.js';

export type Work = ResponseOf<'listWork'>['items'][number];

const runnerProgram = fileURLToPath(new URL('../runner/main.js', import.meta.url));

/** Starts the run or attempt that is due, and sees it to its end. */
export async function launch(context: Context, seat: Seat, work: Work): Promise<void> {
  const { agent, program, finalize } = context.settings;
  const claim: Claim = {
    id: work.runId ?? newId('run'),
    agent,
    controllerId: context.controllerId,
    sessionId: newId('session'),
    sourceInstanceId: newId('runner'),
    finalizer: finalize === undefined ? 'ledger' : 'controller',
    toolContract: `${program.driver}/bridge-1`,
  };
  rmSync(seat.folder.turn, { recursive: true, force: true });
  seat.save({ taskId: work.taskId, attempt: { claim } });
  const start = await sendClaim(context, seat, work.taskId, claim);
  if (!start) return;

  const hold = new Hold(context, work.taskId, start.run.id, start.run.generation);
  let env: NodeJS.ProcessEnv;
  try {
    env = await prepare(hold, seat, { claim, start, reason: work.reason });
  } catch (error) {
    if (isFenced(error)) throw error;
    await settle(hold, seat, {
      failure: { code: 'workspace_setup_failed', retryable: true, detail: messageOf(error) },
    });
    return;
  }
  if (!(await hold.timed('start_transport', () => dispatch(hold, seat, env)))) return;
  handOver(seat);
  const session = seat.record.attempt?.job?.warm ? 'warm' : start.resume.checkpoint ? 'resumed' : 'fresh';
  hold.tell('run_started', `Started attempt ${start.run.attempt} of ${hold.runId} in a ${session} session.`);
  await hold.reportTimings();
  await supervise(hold, seat);
}

/** Undefined if the ledger says no, as it does to the loser of a race. */
export async function sendClaim(
  context: Context,
  seat: Seat,
  taskId: string,
  claim: Claim,
): Promise<Start | undefined> {
  try {
    const { start } = await context.ledger.startRun(taskId, { ...claim, heartbeatMs: 0 });
    seat.note({ run: { id: start.run.id, generation: start.run.generation } });
    return start;
  } catch (error) {
    if (!isRefusal(error) || (error.status !== 409 && error.status !== 404)) throw error;
    seat.save({ attempt: undefined });
    return undefined;
  }
}

/** Passes the ledger's last gate, and gives it the runner's identity. If the gate is shut, cleans up and says so. */
export async function dispatch(hold: Hold, seat: Seat, env?: NodeJS.ProcessEnv): Promise<boolean> {
  try {
    await hold.facts.report('native.process_start_requested', {});
  } catch (error) {
    if (!isRefusal(error) || error.status !== 409 || isFenced(error)) throw error;
    hold.tell('start_refused', error.message);
    await settle(hold, seat, {});
    return false;
  }
  const spawn = async (): Promise<boolean> => {
    if (seat.record.runner || !env) return false;
    const { path, stderr } = seat.folder;
    const program = { file: process.execPath, args: [runnerProgram, path], cwd: '/', env, log: stderr };
    (await startLeader(program, (runner) => seat.save({ runner }))).unref();
    return true;
  };
  await hold.step('runner.spawn', spawn, (spawned) => !spawned);
  const { runner } = seat.record;
  if (!runner) throw new Error('There is no runner to identify.');
  const identity = { ...processOf(runner), startFingerprint: runner.fingerprint };
  await hold.facts.report('native.process_identity_recorded', identity);
  return true;
}

/** From here on the runner may do provider work. */
export function handOver({ folder }: Seat): void {
  renameSync(folder.draftTicket.path, folder.ticket.path);
}
