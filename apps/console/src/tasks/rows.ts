import type { ResponseOf, TaskSummary } from '@runledger/client';

type Cause = ResponseOf<'stuckCauses'>['items'][number];

export type Row = { key: string } & (
  | { kind: 'cause'; reason: string; total: Cause | undefined; hasMore: boolean }
  | { kind: 'heading'; text: string }
  | { kind: 'task'; task: TaskSummary }
  | { kind: 'more' }
);

const shownPerCause = 5;

export const taskRow = (task: TaskSummary): Row => ({ key: `task ${task.id}`, kind: 'task', task });

/** The longest stuck cause comes first. Totals cover every task, so they are left out of a filtered list. */
export function stuckRows(causes: Cause[], newest: ResponseOf<'listTasks'>, isFiltered: boolean): Row[] {
  const byCause = Map.groupBy(newest.items, ({ presentation }) => presentation.reason);
  const totals = new Map(causes.map((cause) => [cause.reason, cause]));
  const isCut = newest.nextCursor !== null;
  return [...new Set([...totals.keys(), ...byCause.keys()])].flatMap((reason): Row[] => {
    const tasks = byCause.get(reason) ?? [];
    if (tasks.length === 0 && !isCut) return [];
    const shown = tasks.slice(0, shownPerCause);
    const total = isFiltered ? undefined : totals.get(reason);
    const hasMore = total ? total.tasks > shown.length : isCut || tasks.length > shown.length;
    return [{ key: `cause ${reason}`, kind: 'cause', reason, total, hasMore }, ...shown.map(taskRow)];
  });
}
