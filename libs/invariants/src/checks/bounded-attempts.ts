import type { Policies, Watcher } from '../check.js';
import { isPersonsAct } from '../reading/working-runs.js';

/** A run and its replacements share `provider.maxAttempts`. No attempt is scheduled past that. */
export function boundedAttempts(policies: Policies): Watcher {
  let used = 0;
  let inherited = 0;

  return (entry) => {
    if (isPersonsAct(entry) || entry.type === 'run.dispatch_allowed') inherited = 0;
    if (entry.type === 'run.started') used = inherited + 1;
    if (entry.type === 'run.attempt_started') used += 1;
    if (entry.type !== 'run.attempt_scheduled' && entry.type !== 'native.stopped_text_turn_verified') return undefined;
    inherited = entry.type === 'native.stopped_text_turn_verified' ? used : 0;
    const limit = policies(entry.data.basis.rules)?.provider.maxAttempts ?? Infinity;
    return used < limit ? undefined : `Run ${entry.runId} was granted attempt ${used + 1} of ${limit}.`;
  };
}
