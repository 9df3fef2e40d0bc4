import type { Entry } from '@runledger/domain';
import type { Watcher } from '../check.js';
import { Owners } from '../reading/owners.js';

const ownersOnly: ReadonlySet<Entry['type']> = new Set(['run.attempt_started', 'run.ended', 'run.finalized']);

/** At most one run owns a task at any revision, and only an owner is given an attempt, ended or finalized. */
export function singleOwner(): Watcher {
  const owners = new Owners();

  return (entry) => {
    if (!('runId' in entry)) return undefined;
    const [owner] = owners.runIds;
    const owned = owners.runIds.has(entry.runId);
    owners.read(entry);
    if (owned) return undefined;
    if (ownersOnly.has(entry.type))
      return `${entry.type} is recorded for run ${entry.runId}, which does not own the task.`;
    if (owner === undefined || !owners.runIds.has(entry.runId)) return undefined;
    return `Run ${entry.runId} took the task while run ${owner} owned it.`;
  };
}
