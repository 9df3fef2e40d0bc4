import { Rejection, type Answer } from '@runledger/ledger';
import type { QueryOf, ResponseOf, TaskSummary } from '@runledger/protocol';
import { projection } from './engine/projection.js';
import type { Query, ReadModels } from './engine/read-models.js';
import { tableOf } from './engine/tables.js';
import { pageOf, readCursor } from './engine/pages.js';
import { gramsOf, searchable, titles } from './titles.js';

const filters = ['status', 'state', 'reason', 'stuck', 'assignee', 'workspace', 'parent'] as const;

export const tasks = projection({
  name: 'tasks',
  version: 1,
  columns: {
    status: 'text',
    state: 'text',
    reason: 'text',
    stuck: 'boolean',
    assignee: 'text',
    workspace: 'text',
    parent: 'text',
    summary: 'text',
  },
  indexes: [
    '(tenant, task_order)',
    '(tenant, task_order) WHERE stuck',
    ...filters
      .filter((column) => column !== 'stuck')
      .map((column) => `(tenant, ${column}, task_order) WHERE ${column} IS NOT NULL`),
  ],
  rows({ answers: { runs, requests, ...answers } }) {
    const { status, presentation, assignee, workspace, parent } = answers;
    const { state, reason, stuck } = presentation;
    const summary = JSON.stringify({ ...answers, lastRun: runs.at(-1) ?? null });
    return [{ status, state, reason, stuck, assignee, workspace, parent, summary }];
  },
});

interface TaskRow {
  task_id: string;
  task_order: string;
  title: string;
  summary: string;
}

export async function listTasks(
  views: ReadModels,
  tenant: string,
  request: QueryOf<'listTasks'>,
): Promise<Answer<ResponseOf<'listTasks'>>> {
  const before = readCursor(request.cursor);
  if (before instanceof Rejection) return before;
  return views.read(async (query) => {
    const [rows, parked] = await Promise.all([findTasks(query, tenant, request, before), views.parked(tenant)]);
    const page = pageOf(rows, request.limit, (row) => row.task_order, toSummary);
    return parked.length === 0 ? page : { ...page, parked: parked.map(({ total, ...task }) => task) };
  });
}

function findTasks(
  query: Query,
  tenant: string,
  request: QueryOf<'listTasks'>,
  before: string | undefined,
): Promise<TaskRow[]> {
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const conditions = [`task.tenant = ${bind(tenant)}`];
  for (const column of filters)
    if (request[column] !== undefined) conditions.push(`${column} = ${bind(request[column])}`);
  if (before !== undefined) conditions.push(`task_order < ${bind(before)}`);
  if (request.search !== undefined) {
    const text = searchable(request.search);
    conditions.push(`strpos(searchable, ${bind(text)}) > 0`);
    if (gramsOf(text).length > 0) conditions.push(`grams @> ${bind(gramsOf(text))}::integer[]`);
  }
  return query<TaskRow>(
    `SELECT task.task_id, task_order, title, summary FROM ${tableOf(tasks)} task JOIN ${tableOf(titles)} USING (task_order)
     WHERE ${conditions.join(' AND ')} ORDER BY task_order DESC LIMIT ${bind(request.limit + 1)}`,
    values,
  );
}

const toSummary = ({ task_id: id, title, summary }: TaskRow): TaskSummary => ({
  id,
  title: JSON.parse(title) as string | null,
  ...(JSON.parse(summary) as Omit<TaskSummary, 'id' | 'title'>),
});
