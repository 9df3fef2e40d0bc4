import type { EntryOf } from '../records/entry.js';
import type { Process, RunState } from '../state/run.js';
import { markOf, type Mark } from '../verdict.js';

export const noProcess: Process = {
  requested: null,
  identity: null,
  stopped: null,
  environmentReleased: null,
  attested: null,
  worked: null,
};

/** A new process voids every earlier proof, even if the controller dies before it can record the new identity. */
export function requestProcess(run: RunState, mark: Mark): RunState {
  const process = { ...noProcess, requested: mark, worked: run.process.worked };
  return { ...run, process, firstProcess: run.firstProcess ?? mark, undone: false };
}

export function recordIdentity(run: RunState, identity: NonNullable<Process['identity']>): RunState {
  const requested = requestProcess(run, markOf(identity));
  return { ...requested, process: { ...requested.process, identity } };
}

/** A warm runner attaches in place of a start request. Its word voids a proof, but not what the controller identified. */
export function attachProcess(run: RunState, mark: Mark): RunState {
  const requested = requestProcess(run, mark);
  return { ...requested, process: { ...requested.process, identity: run.process.identity } };
}

export const noteWork = (run: RunState, mark: Mark): RunState =>
  run.process.worked ? run : { ...run, process: { ...run.process, worked: mark } };

export function recordStop(run: RunState, entry: EntryOf<'native.local_process_stopped'>): RunState {
  const { host, processPid, processGroupId } = entry.data;
  const stateDigest = 'stateDigest' in entry.data ? entry.data.stateDigest : undefined;
  const stopped = { ...markOf(entry), host, processPid, processGroupId, stateDigest };
  return { ...run, process: { ...run.process, stopped } };
}
