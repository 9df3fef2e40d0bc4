import { existsSync, linkSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunledgerError } from '@runledger/client';
import { graceMs } from '../processes/family.js';
import { isOfThisBoot } from '../processes/identity.js';
import { isRefusal } from '../refusal.js';
import { deliver } from '../runner/outbox.js';
import { Turn } from '../runner/turn.js';
import { returnCredentials } from '../staging/credentials.js';
import { fileName, sha256 } from '../state/files.js';
import type { Seat } from '../state/seat.js';
import { type Context, messageOf } from './context.js';

const notCopiedBack = {
  source_changed: 'the original has changed meanwhile',
  source_read_only: 'the original cannot be replaced',
  copy_damaged: 'the agent left the copy damaged',
};

/** Translates what the agent printed after its runner's last commit. `gone` says that nothing can still be printing. */
export function salvage({ folder, record: { attempt, runner } }: Seat, gone: boolean): void {
  const progress = folder.progress.read();
  if (!progress || progress.ending || !attempt?.job || !runner) return;
  // The agent's own output is not synced, so a power cut can take its last lines.
  const blindSpot = gone ? (isOfThisBoot(runner) ? undefined : 'output_lost_at_reboot') : 'surviving_processes';
  Turn.resume(folder, attempt.job, progress).close({ blindSpot });
}

/** Sends what is left in the outbox. If the ledger will not have it, keeps the file and returns the refusal. */
export async function relay(context: Context, seat: Seat, runId: string): Promise<RunledgerError | undefined> {
  const { folder } = seat;
  const kept = join(
    context.settings.stateDir,
    'undelivered',
    `${fileName(runId)}.${seat.record.attempt?.claim.sourceInstanceId ?? ''}.ndjson`,
  );
  try {
    await deliver(context.ledger, folder, runId, folder.progress.read()?.bytes ?? 0);
    return undefined;
  } catch (error) {
    // A token that is refused says nothing of the events, and the next controller will send them.
    if (!isRefusal(error) || error.status === 401 || error.status === 403) throw error;
    mkdirSync(dirname(kept), { recursive: true });
    if (!existsSync(kept)) linkSync(folder.outbox, kept);
    const message = `The ledger refused the run's output, which is kept in ${kept}. ${error.message}`;
    context.tell({ event: 'output_refused', message, taskId: seat.record.taskId, runId, warning: true });
    return error;
  }
}

/** Ends a runner that no run is using, takes back its credentials and removes its files. False if it will not end. */
export async function retire(context: Context, seat: Seat): Promise<boolean> {
  if ((await seat.family()?.end(graceMs)) === false) return false;
  releaseCredentials(context, seat);
  rmSync(seat.folder.path, { recursive: true, force: true });
  if (seat.record.runner) seat.save({ runner: undefined, warm: undefined });
  return true;
}

export function releaseCredentials({ tell }: Context, seat: Seat): void {
  const { credentials, taskId } = seat.record;
  if (!credentials) return;
  const outcome = returnCredentials(credentials);
  seat.save({ credentials: undefined });
  if (outcome === 'copied_back') {
    tell({
      event: 'credentials_returned',
      message: `Copied the refreshed credentials back to ${credentials.source}.`,
      taskId,
    });
  } else if (outcome !== 'unchanged') {
    const message = `Did not copy the credentials back to ${credentials.source}: ${notCopiedBack[outcome]}.`;
    tell({ event: 'credentials_dropped', message, taskId, warning: true });
  }
}

/** At a shutdown an idle session is left running, for the next controller to use. False if the ledger would not hear it. */
export async function checkpointWarm({ ledger, tell }: Context, seat: Seat): Promise<boolean> {
  const { warm, attempt, taskId } = seat.record;
  if (!warm || attempt || !seat.runnerIsAlive) return true;
  const { id: runId, generation } = warm.run;
  try {
    const digest = sha256(JSON.stringify(warm));
    await ledger.openReporter(runId, generation).report('native.controller_checkpoint_saved', { digest });
    return true;
  } catch (error) {
    tell({ event: 'checkpoint_refused', message: messageOf(error), taskId, runId, warning: true });
    return false;
  }
}
