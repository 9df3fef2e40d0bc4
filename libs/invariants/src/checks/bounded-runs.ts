import type { Policies, Watcher } from '../check.js';
import { isPersonsAct, WorkingRuns } from '../reading/working-runs.js';

/** At most `task.maxAutomaticRuns` runs start by themselves since a person last acted, whichever rule scheduled them. */
export function boundedRuns(policies: Policies): Watcher {
  const runs = new WorkingRuns();
  const counted = new Set<string>();

  return (entry) => {
    if (isPersonsAct(entry)) counted.clear();
    const automatic = runs.startsAutomatically(entry);
    const undone = runs.read(entry);
    if (undone) counted.delete(undone.id);
    if (entry.type !== 'run.started' || !automatic) return undefined;
    const limit = policies(entry.data.basis.rules)?.task.maxAutomaticRuns ?? Infinity;
    if (counted.add(entry.runId).size <= limit) return undefined;
    return `Run ${entry.runId} is automatic run ${counted.size} since a person acted; the limit is ${limit}.`;
  };
}
