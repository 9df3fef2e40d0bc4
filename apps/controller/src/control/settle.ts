import type { ResponseOf } from '@runledger/client';
import { sleep } from '@runledger/client/http/waiting.js';
import { fitId } from '@runledger/client/writer/fit.js';
import { type Failure, processLost } from '../drivers/translator.js';
import { type Family, graceMs } from '../processes/family.js';
import { isRefused } from '../refusal.js';
import type { Progress } from '../runner/folder.js';
import { acknowledgedBytes, turnId } from '../runner/outbox.js';
import { lastLines, sha256 } from '../state/files.js';
import type { Seat } from '../state/seat.js';
import { unfinalized } from './context.js';
import { type Hold, processOf } from './hold.js';
import { relay, releaseCredentials, retire, salvage } from './retire.js';

export interface Circumstances {
  /** The attempt failed before it had a runner. */
  failure?: Failure;
  /** The runner was already dead when this controller took over. */
  foundDead?: boolean;
}

/** Tells the ledger how an attempt ended, and cleans up. A successor can do it all again from any point. */
export async function settle(hold: Hold, seat: Seat, circumstances: Circumstances): Promise<void> {
  const progress = seat.folder.progress.read();
  const staysWarm = progress?.ending?.warm && seat.runnerIsAlive && acknowledgedBytes(seat.folder) >= progress.bytes;
  if (staysWarm) await hold.timed('settle_reuse', () => saveCheckpoint(hold, seat, progress));
  else await wrapUp(hold, seat, circumstances);

  reportTurn(hold, seat.folder.progress.read());
  await hold.reportTimings();
  const task = await hold.context.ledger.getTask(hold.taskId);
  const run = task.runs.find(({ id }) => id === hold.runId);
  if (run?.failure && seat.record.attempt?.failing) await reportInventory(hold, seat);

  const { job, claim } = seat.record.attempt ?? {};
  if (job && claim?.finalizer === 'controller' && run?.endedAt && run.finalization.phase !== 'committed')
    unfinalized(hold.context, hold.runId).write({ cwd: job.cwd, generation: hold.run.generation });
  const sessionId = staysWarm ? progress.sessionId : undefined;
  const warm = job && sessionId !== undefined ? { run: hold.run, sessionId, job, since: Date.now() } : undefined;
  seat.save({ attempt: undefined, warm });
  if (!warm) await retire(hold.context, seat);
  hold.tell('run_settled', `${hold.runId}: ${run?.state ?? 'unknown'}${run?.failure ? ` (${run.failure.code})` : ''}.`);
}

async function wrapUp(hold: Hold, seat: Seat, circumstances: Circumstances): Promise<void> {
  const { context } = hold;
  const family = seat.family();
  await hold.heartbeat();
  // An agent that has lost its runner gets no time, in which it could begin something more.
  const gone = !family || (await hold.timed('stop_transport', () => family.end(seat.runnerIsAlive ? graceMs : 0)));
  if (gone && seat.record.credentials) {
    await hold.timed('release_staging_lease', () => releaseCredentials(context, seat));
  }
  salvage(seat, gone);
  const refusal = await relay(context, seat, hold.runId);
  const progress = seat.folder.progress.read();
  if (progress && !refusal) await saveCheckpoint(hold, seat, progress);
  if (gone) await proveStop(hold, seat);

  const failure = refusal
    ? { code: refusal.code, retryable: false }
    : (circumstances.failure ?? progress?.ending?.failure);
  await reportEnd(hold, seat, { ...circumstances, failure }, gone);
  if (family && !gone) await outwait(hold, seat, family);
}

/** Waits for processes that could not be ended, until they are gone or the ledger no longer asks for proof of that. */
async function outwait(hold: Hold, seat: Seat, family: Family): Promise<void> {
  const { ledger, shutdown } = hold.context;
  hold.tell('stop_unproven', "Some of the run's processes are still there, and could not be ended.", true);
  seat.isWaiting = true;
  while ((await ledger.getTask(hold.taskId)).next?.action === 'attest') {
    await sleep(2000, shutdown);
    shutdown.throwIfAborted();
    if (!family.isGone()) continue;
    await proveStop(hold, seat);
    return;
  }
  seat.save({ runner: undefined });
}

async function reportEnd(hold: Hold, seat: Seat, { failure, foundDead }: Circumstances, gone: boolean): Promise<void> {
  const beat = await hold.heartbeat();
  if (!beat.live) return;
  if (beat.stop) {
    await hold.facts.report('run.stop_acknowledged', {});
    return;
  }
  const { code, retryable, detail } = causeOf(beat, seat, failure);
  if (detail) hold.tell('attempt_failed', `${code}: ${detail}`, true);
  if (retryable) seat.note({ failing: true });
  if (foundDead && code === processLost.code) {
    seat.note({ run: { id: hold.runId, generation: hold.run.generation + 1 } });
    const disposition = await hold.observeRestart({ runner: 'absent', provider: gone ? 'absent' : 'unknown' });
    hold.tell('run_recovered', `The runner of ${hold.runId} had died: ${disposition}.`);
    return;
  }
  const providerWorkStarted = seat.folder.progress.read()?.startedAt !== undefined;
  await hold.facts.report('run.failed', { code, retryable, providerWorkStarted }).catch((error: unknown) => {
    if (!isRefused(error, 'run_ended', 'attempt_ended')) throw error;
  });
}

function causeOf({ taskStatus }: ResponseOf<'heartbeat'>, { folder }: Seat, failure: Failure = processLost): Failure {
  if (taskStatus === 'cancelled') return { code: 'task_cancelled', retryable: false };
  return { ...failure, detail: failure.detail ?? lastLines(folder.stderr) };
}

export async function saveCheckpoint(hold: Hold, { record }: Seat, progress: Progress): Promise<void> {
  const providerSessionId = fitId(progress.sessionId);
  const driver = record.attempt?.job?.program.driver;
  if (progress.resumableFrom === undefined || providerSessionId === undefined || driver === undefined) return;
  const checkpoint = { backend: 'local', driver, providerSessionId, cursor: String(progress.events) };
  await hold.facts.report('native.checkpoint_saved', checkpoint);
}

/** Of what was kept of the turn. Equal digests show that the inventory is of the turn as it was when it stopped. */
const stateDigest = ({ folder }: Seat): string => sha256(JSON.stringify(folder.progress.read() ?? null));

async function proveStop(hold: Hold, seat: Seat): Promise<void> {
  const { runner, attempt } = seat.record;
  if (!runner || !attempt?.job) return;
  await hold.facts.report('native.local_process_stopped', { ...processOf(runner), stateDigest: stateDigest(seat) });
}

/** The ledger decides from this whether a fresh session may take over. */
async function reportInventory(hold: Hold, seat: Seat): Promise<void> {
  const job = seat.record.attempt?.job;
  const { sessionId, ending } = seat.folder.progress.read() ?? {};
  if (!job || !ending) return;
  await hold.facts.report('native.turn_inventory_reported', {
    driver: job.program.driver,
    providerSessionId: fitId(sessionId) ?? job.resume ?? job.binding.sessionId,
    providerTurnId: turnId,
    stateDigest: stateDigest(seat),
    complete: ending.inventory.complete,
    calls: ending.inventory.calls.map(({ id, tool }) => ({ id: fitId(id) ?? id, tool: fitId(tool) ?? tool })),
  });
}

function reportTurn(hold: Hold, progress: Progress | undefined): void {
  if (!progress?.ending) return;
  const { begunAt, startedAt, ending } = progress;
  hold.phase('ensure_session', (startedAt ?? ending.at) - begunAt, startedAt !== undefined);
  if (startedAt !== undefined) hold.phase('turn', ending.at - startedAt, !ending.failure);
}
