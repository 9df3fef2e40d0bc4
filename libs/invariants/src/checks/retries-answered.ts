import type { Entry } from '@runledger/domain';
import type { Watcher } from '../check.js';

const answers: ReadonlySet<Entry['type']> = new Set(['retry.admitted', 'retry.joined', 'retry.refused']);

/** Every press of Retry is answered by the next record, and only a press that names the newest run is admitted. */
export function retriesAnswered(): Watcher {
  let newest: string | undefined;
  let previous: Entry | undefined;

  return (entry) => {
    const press = previous?.type === 'task.retry_requested' ? previous : undefined;
    previous = entry;
    if (entry.type === 'run.started') newest = entry.runId;
    if (press && !answers.has(entry.type)) return `The press of Retry at revision ${press.revision} has no answer.`;
    if (entry.type !== 'retry.admitted' || (press && press.data.observedRunId === newest)) return undefined;
    return 'A Retry was admitted with no press that names the newest run.';
  };
}
