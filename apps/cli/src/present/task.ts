import type { Resume, RunView, TaskView, Usage } from '@runledger/client';
import { reasons, reasonText } from '@runledger/protocol/reasons.js';
import type { Connection } from '../connection/connect.js';
import { print } from '../terminal/output.js';
import { ago, counted, dollars, moment, number, quoted, table } from '../terminal/text.js';
import { nextStep } from './next-step.js';

type Row = [label: string, text: string];

/** A reason's sentence and its code. The sentence for a reported failure names the code itself. */
export const because = (reason: string): string =>
  Object.hasOwn(reasons, reason) ? `${reasonText(reason)} (${reason})` : reasonText(reason);

export async function printTask(connection: Connection, task: TaskView): Promise<void> {
  const next = await nextRows(connection, task);
  print(task, () => [
    `${task.id}: ${task.title ?? '(erased)'}`,
    ...(task.description ? quoted(task.description) : []),
    '',
    ...table([...answerRows(task), ...next, ['', ''], ...detailRows(task)]),
    ...task.requests.flatMap(({ id, kind, prompt }) => ['', `Open ${kind} ${id}`, ...quoted(prompt ?? '(erased)')]),
    ...(task.runs.length > 0 ? ['', ...runTable(task.runs)] : []),
  ]);
}

/** What a command did, and where that leaves the task. */
export async function printChange(connection: Connection, done: string, task: TaskView): Promise<void> {
  const lines = await standingLines(connection, task);
  print(task, () => [done, ...lines]);
}

export async function standingLines(connection: Connection, task: TaskView): Promise<string[]> {
  const { state, reason } = task.presentation;
  return table([
    ['Status', task.status],
    ['State', `${state}: ${because(reason)}`],
    ...(await nextRows(connection, task)),
  ]);
}

async function nextRows(connection: Connection, task: TaskView): Promise<Row[]> {
  const { sentence, command } = await nextStep(connection, { ...task, lastRun: task.runs.at(-1) ?? null });
  return [['Next', sentence], ...optional('', command)];
}

const optional = (label: string, text: string | null | undefined): Row[] => (text ? [[label, text]] : []);

function answerRows({ status, statusReason, presentation, retry, resume, blocker }: TaskView): Row[] {
  const { state, step, stuck, since, reason } = presentation;
  const marks = [step, stuck ? 'stuck' : undefined].flatMap((mark) => (mark ? [`, ${mark}`] : [])).join('');
  return [
    ['Status', status],
    ['', because(statusReason)],
    ['State', `${state}${marks} since ${moment(since)} (${ago(since)})`],
    ...optional('', reason === statusReason ? null : because(reason)),
    ...optional('', blocker && `Waiting for ${blocker.owner}: ${blocker.unblockAction}`),
    ['Retry', retry.allowed ? `allowed: ${retry.strategy ?? ''}` : 'not allowed'],
    ['', because(retry.reason)],
    ['Resume source', resumeSource(resume)],
    ['', because(resume.reason)],
  ];
}

function resumeSource({ runId, usable, skipped }: Resume): string {
  if (runId === null) return 'none';
  const passed = skipped.length > 0 ? `, skipping ${skipped.join(', ')}` : '';
  return `${runId}${passed}: ${usable ? 'usable' : 'not usable, so the next run starts a fresh session'}`;
}

function detailRows(task: TaskView): Row[] {
  return [
    ...optional(
      'Mirror of',
      task.mirror && `${task.mirror.system}: ${task.mirror.status} at ${moment(task.mirror.asOf)}`,
    ),
    ['Assignee', task.assignee ?? 'none'],
    ...optional('Workspace', task.workspace),
    ...optional('Parent', task.parent),
    ...optional('Depends on', task.blockedBy.join(', ')),
    ...optional('Pending', task.pendingMessages > 0 ? counted(task.pendingMessages, 'message') : null),
    ['Usage', usageText(task.usage)],
  ];
}

function usageText({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd }: Usage): string {
  const cached = cacheReadTokens + cacheWriteTokens > 0;
  const cache = cached ? `, ${number(cacheReadTokens)} cache read, ${number(cacheWriteTokens)} cache write` : '';
  const cost = costUsd === null ? '' : `; ${dollars(costUsd)}`;
  return `${counted(inputTokens, 'token')} in, ${number(outputTokens)} out${cache}${cost}`;
}

function runTable(runs: readonly RunView[]): string[] {
  return table([
    ['RUN', 'AGENT', 'STATE', 'ATTEMPTS', 'STARTED', 'FINALIZATION', 'FAILURE'],
    ...runs.map(({ id, agent, state, attempts, startedAt, finalization: { phase, failures }, failure }) => [
      id,
      agent,
      state,
      String(attempts),
      moment(startedAt),
      failures > 0 ? `${phase}, ${counted(failures, 'failure')}` : phase,
      failure ? [...new Set([failure.code, failure.originalCode])].join(' after ') : '-',
    ]),
  ]);
}
