import { Rejection, type Answer } from '@runledger/ledger';
import type { QueryOf, ResponseOf, TaskSummary } from '@runledger/protocol';
import { projection } from './engine/projection.js';
import type { Query, ReadModels } from './engine/read-models.js';
import { tableOf } from './engine/tables.js';
import { pageOf, readCursor } from './engine/pages.js';
import { gramLength, gramsOf, searchable, titles } from './titles.js';

const searchedFirst = 2000;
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

async function findTasks(
  query: Query,
  tenant: string,
  request: QueryOf<'listTasks'>,
  before: string | undefined,
): Promise<TaskRow[]> {
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const conditions = [
    `tenant = ${bind(tenant)}`,
    ...filters.flatMap((column) => (request[column] === undefined ? [] : `${column} = ${bind(request[column])}`)),
    ...(before === undefined ? [] : [`task_order < ${bind(before)}`]),
  ];
  const filtered = `SELECT task_id, task_order, summary FROM ${tableOf(tasks)} WHERE ${conditions.join(' AND ')}`;
  const newest = (count: number): string => `ORDER BY task_order DESC LIMIT ${count}`;
  const select = (from: string, where: string): Promise<TaskRow[]> =>
    query<TaskRow>(`SELECT task.*, title FROM ${from} WHERE ${where} ${newest(request.limit + 1)}`, values);
  const amongNewest = (count: number): string =>
    `(${filtered} ${newest(count)}) task,
     LATERAL (SELECT title, searchable FROM ${tableOf(titles)} WHERE task_order = task.task_order LIMIT 1) titles`;
  if (request.search === undefined) return select(amongNewest(request.limit + 1), 'true');

  // The index must visit every match before it can sort them, so a common text is quicker to find among the newest.
  const text = searchable(request.search);
  const matches = `strpos(searchable, ${bind(text)}) > 0`;
  const recent = await select(amongNewest(request.limit + searchedFirst), matches);
  if (recent.length > request.limit) return recent;
  const indexed = text.length < gramLength ? '' : `AND grams @> ${bind(gramsOf(text))}::integer[]`;
  return select(`(${filtered}) task JOIN ${tableOf(titles)} USING (task_order)`, `${matches} ${indexed}`);
}

const toSummary = ({ task_id: id, title, summary }: TaskRow): TaskSummary => ({
  id,
  title: JSON.parse(title) as string | null,
  ...(JSON.parse(summary) as Omit<TaskSummary, 'id' | 'title'>),
});
