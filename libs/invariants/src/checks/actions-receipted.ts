import type { Watcher } from '../check.js';
import { WorkingRuns } from '../reading/working-runs.js';

/** Work that did not succeed is never taken up again automatically while one of its actions has no receipt. */
export function actionsReceipted(): Watcher {
  const runs = new WorkingRuns();
  const succeeded = new Set<string>();
  /** By run and call, the revisions of the starts that wait for a receipt. */
  const open = new Map<string, Map<string, number[]>>();

  return (entry) => {
    const last = runs.newest?.id;
    const continues = last !== undefined && !succeeded.has(last) && runs.startsAutomatically(entry);
    const [begun] = continues ? [...(open.get(last)?.values() ?? [])].flat() : [];
    runs.read(entry);
    if (entry.type === 'run.ended' && entry.data.state === 'succeeded') succeeded.add(entry.runId);
    if (entry.type === 'runner.event' && 'channel' in entry.data) {
      const calls = open.get(entry.runId) ?? new Map<string, number[]>();
      const call = JSON.stringify([entry.attempt, entry.data.channel, entry.data.id]);
      const waiting = calls.get(call) ?? [];
      if (entry.data.signal === 'action_started') waiting.push(entry.revision);
      else waiting.pop();
      open.set(entry.runId, calls.set(call, waiting));
      if (waiting.length === 0) calls.delete(call);
    }
    if (!continues || begun === undefined) return undefined;
    return `Run ${last} was continued automatically, though its action at revision ${begun} has no receipt.`;
  };
}
