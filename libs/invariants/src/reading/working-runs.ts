import type { Entry } from '@runledger/domain';

const personsActs: ReadonlySet<Entry['type']> = new Set([
  'task.created',
  'task.edited',
  'task.message_sent',
  'task.request_answered',
  'task.stop_requested',
  'task.paused',
  'task.resumed',
  'task.released',
  'run.stop_attested',
  'retry.admitted',
]);

/** A Pause of an ancestor shows in this stream only as the Stop that it orders. A refused Retry is no act. */
export const isPersonsAct = (entry: Entry): boolean =>
  personsActs.has(entry.type) || (entry.type === 'run.stop_ordered' && entry.data.pausedBy !== null);

interface WorkingRun {
  id: string;
  /** No person has acted since the run before it began, whatever its own record says of that. */
  unasked: boolean;
}

/** The runs that could have done anything. One that is turned back at its first dispatch is as if it never began. */
export class WorkingRuns {
  private readonly runs: WorkingRun[] = [];
  private hadSecondAttempt = false;
  /** No person has acted since the newest of them began. */
  unattended = false;

  get newest(): WorkingRun | undefined {
    return this.runs.at(-1);
  }

  /** Returns the run that this record takes back, if it does. */
  read(entry: Entry): WorkingRun | undefined {
    if (isPersonsAct(entry)) this.unattended = false;
    if (entry.type === 'run.attempt_started') this.hadSecondAttempt = true;
    if (entry.type === 'run.started') {
      this.runs.push({ id: entry.runId, unasked: this.unattended });
      this.unattended = true;
      this.hadSecondAttempt = false;
    }
    if (entry.type !== 'run.dispatch_refused' || !entry.data.restored || this.hadSecondAttempt) return undefined;
    const undone = this.runs.pop();
    this.unattended &&= undone?.unasked === true;
    return undone;
  }

  /** Ask before reading the record. */
  startsAutomatically(entry: Entry): boolean {
    return (
      entry.type === 'run.attempt_started' ||
      (entry.type === 'run.started' && (entry.data.automatic || this.unattended))
    );
  }
}
