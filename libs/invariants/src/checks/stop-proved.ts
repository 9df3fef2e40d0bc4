import type { Entry } from '@runledger/domain';
import type { Watcher } from '../check.js';
import { Attempts, isStart } from '../reading/attempts.js';
import { WorkingRuns } from '../reading/working-runs.js';

/** What the records say of the process of a run's newest attempt. */
interface Trace {
  attempt: number;
  remote: boolean;
  requested: boolean;
  spoke: boolean;
  identity: string | null;
  gone: boolean;
}

/** Nothing starts while the attempt before it may still have a process. */
export function stopProved(): Watcher {
  const runs = new WorkingRuns();
  const attempts = new Attempts();
  const traces = new Map<string, Trace>();
  return (entry) => {
    let detail: string | undefined;
    if (isStart(entry)) {
      const last = runs.newest && traces.get(runs.newest.id);
      // Only a person may assume that a process which nobody watched is gone.
      if (last && !last.gone && (last.requested || (last.spoke && runs.startsAutomatically(entry)))) {
        detail = `Run ${entry.runId} began an attempt with no proof that the process before it had stopped.`;
      }
      const { attempt, claim } = entry.data;
      const remote = traces.get(entry.runId)?.remote ?? claim.placement === 'remote';
      traces.set(entry.runId, { attempt, remote, requested: false, spoke: false, identity: null, gone: false });
    } else if ('runId' in entry) {
      const trace = traces.get(entry.runId);
      // A run that succeeded needs no proof, whatever is reported of it afterwards.
      if (entry.type === 'run.ended' && entry.data.state === 'succeeded') traces.delete(entry.runId);
      else if (trace) Object.assign(trace, learn(trace, entry, attempts));
    }
    runs.read(entry);
    attempts.read(entry);
    return detail;
  };
}

function learn(trace: Trace, entry: Entry, attempts: Attempts): Partial<Trace> {
  switch (entry.type) {
    case 'native.process_start_requested':
      return { requested: true, identity: null, gone: false };
    case 'native.process_identity_recorded':
      return { requested: true, identity: identify(entry.data), gone: false };
    case 'runner.event':
      if (entry.data.signal === 'attached' && attempts.isTimely(entry)) return { requested: true, gone: false };
      return { spoke: trace.spoke || entry.attempt === trace.attempt };
    case 'native.local_process_stopped':
      return { gone: trace.gone || (!trace.remote && identify(entry.data) === trace.identity) };
    case 'native.remote_environment_released':
      return { gone: trace.gone || trace.remote };
    case 'run.stop_attested':
      return { gone: true };
    default:
      return {};
  }
}

const identify = (ids: { host: string; processPid: number | null; processGroupId: number | null }): string | null =>
  ids.processPid === null ? null : JSON.stringify([ids.host, ids.processPid, ids.processGroupId]);
