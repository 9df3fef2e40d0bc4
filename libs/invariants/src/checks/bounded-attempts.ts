import type { Policies, Watcher } from '../check.js';
import { isPersonsAct, WorkingRuns } from '../reading/working-runs.js';

/** A run and its replacements share `provider.maxAttempts`. No attempt is scheduled past that. */
export function boundedAttempts(policies: Policies): Watcher {
  const runs = new WorkingRuns();
  let used = 0;
  let inherited = 0;

  return (entry) => {
    runs.read(entry);
    if (isPersonsAct(entry) || entry.type === 'run.dispatch_allowed') inherited = 0;
    if (entry.type === 'run.started') used = inherited + 1;
    if (entry.type === 'run.attempt_started') used += 1;
    if (entry.type !== 'run.attempt_scheduled' && entry.type !== 'native.stopped_text_turn_verified') return undefined;
    // A successor that a person has asked for too has a budget of its own.
    inherited = entry.type === 'native.stopped_text_turn_verified' && runs.unattended ? used : 0;
    const limit = policies(entry.data.basis.rules)?.provider.maxAttempts ?? Infinity;
    return used < limit ? undefined : `Run ${entry.runId} was granted attempt ${used + 1} of ${limit}.`;
  };
}
