import type { Entry, EntryOf } from '@runledger/domain';

type StartEntry = EntryOf<'run.started' | 'run.attempt_started'>;

export const isStart = (entry: Entry): entry is StartEntry =>
  entry.type === 'run.started' || entry.type === 'run.attempt_started';

/** Follows which attempt is running. An event from any other is late. */
export class Attempts {
  running: StartEntry | undefined;

  read(entry: Entry): void {
    if (isStart(entry)) this.running = entry;
    const ends = entry.type === 'run.ended' || entry.type === 'run.attempt_scheduled';
    if (ends && entry.runId === this.running?.runId) this.running = undefined;
  }

  isTimely({ runId, attempt }: { runId: string; attempt: number }): boolean {
    return this.running?.runId === runId && this.running.data.attempt === attempt;
  }
}
