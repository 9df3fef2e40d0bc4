import type { Entry } from '@runledger/domain';

/** The runs that own a task: from its start until its finalization closes, and again if a Retry reopens that. */
export class Owners {
  readonly runIds = new Set<string>();

  read(entry: Entry): void {
    const opens =
      entry.type === 'run.started' || (entry.type === 'retry.admitted' && entry.data.strategy === 'finalize_result');
    const closes = entry.type === 'run.finalized' || (entry.type === 'finalization.failed' && !entry.data.dueAt);
    if (opens) this.runIds.add(entry.runId);
    if (closes) this.runIds.delete(entry.runId);
  }
}
