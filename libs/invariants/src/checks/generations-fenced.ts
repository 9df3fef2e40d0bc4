import type { Watcher } from '../check.js';
import { isStart } from '../reading/attempts.js';

/** Each claim of a run raises its generation, and a controller's fact is recorded only under the newest. */
export function generationsFenced(): Watcher {
  const generations = new Map<string, number>();

  return (entry) => {
    if (!('runId' in entry)) return undefined;
    const { runId } = entry;
    const current = generations.get(runId) ?? 0;
    const recovered = entry.type === 'native.recovery.transition' ? entry.data.controllerGeneration : undefined;
    const claimed = isStart(entry) ? entry.data.generation : recovered;
    if (claimed !== undefined) {
      generations.set(runId, claimed);
      return claimed > current ? undefined : `Generation ${claimed} of run ${runId} was given out twice.`;
    }
    if (!('generation' in entry.data) || entry.data.generation === current) return undefined;
    return `${entry.type} of generation ${entry.data.generation} was accepted while run ${runId} was at ${current}.`;
  };
}
