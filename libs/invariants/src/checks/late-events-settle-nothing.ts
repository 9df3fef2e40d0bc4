import type { Watcher } from '../check.js';
import { Attempts } from '../reading/attempts.js';

/** A run succeeds, or completes its task, only on what its runner said while its attempt was running. */
export function lateEventsSettleNothing(): Watcher {
  const attempts = new Attempts();
  const said = { result: new Set<string>(), terminal: new Set<string>() };

  return (entry) => {
    attempts.read(entry);
    if (entry.type === 'runner.event' && attempts.isTimely(entry)) {
      const { signal } = entry.data;
      if (signal === 'result' || signal === 'terminal') said[signal].add(entry.runId);
    }
    if (entry.type === 'run.finalized' && entry.data.status === 'done' && !said.result.has(entry.runId))
      return `Run ${entry.runId} completed the task with no result that came in time.`;
    if (entry.type !== 'run.ended' || said.terminal.has(entry.runId)) return undefined;
    const { state, reason } = entry.data;
    const unfounded = reason === 'terminal_reported' || (state === 'succeeded' && !said.result.has(entry.runId));
    return unfounded ? `Run ${entry.runId} ended ${state} on an event that did not come in time.` : undefined;
  };
}
