import { reasons, type Problem, type Reason } from '@runledger/protocol';

type Particulars = Partial<
  Pick<Problem, 'index' | 'line' | 'expectedSourceSeq' | 'runId' | 'taskId' | 'dueAt' | 'evidence'>
>;

/** An expected failure. It is returned, not thrown, and becomes a problem document. */
export class Rejection {
  constructor(
    readonly status: number,
    readonly code: string,
    readonly detail: string,
    readonly particulars: Particulars = {},
  ) {}

  /** The same, saying which item of a request it is about. */
  at(place: Pick<Particulars, 'index' | 'line'>): Rejection {
    return new Rejection(this.status, this.code, this.detail, { ...this.particulars, ...place });
  }
}

export type Answer<Value> = Value | Rejection;

const statuses: Partial<Record<Reason, number>> = { task_not_found: 404, run_not_found: 404, answer_incomplete: 400 };

export function refusedBy(reason: Reason, particulars: Particulars = {}): Rejection {
  const { taskId, runId, dueAt } = particulars;
  const named = [
    taskId && `task ${JSON.stringify(taskId)}`,
    runId && `run ${JSON.stringify(runId)}`,
    dueAt && `due ${dueAt}`,
  ];
  const about = named.filter(Boolean).join(', ');
  return new Rejection(
    statuses[reason] ?? 409,
    reason,
    about ? `${reasons[reason]} (${about})` : reasons[reason],
    particulars,
  );
}
