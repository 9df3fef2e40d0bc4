import type { Next, TaskSummary } from '@runledger/client';
import { nextSentences } from '@runledger/protocol/standing.js';
import { wayOut } from '@runledger/protocol/way-out.js';
import type { Connection } from '../connection/connect.js';
import { moment } from '../terminal/text.js';

export type Standing = Pick<
  TaskSummary,
  'id' | 'next' | 'blockedBy' | 'presentation' | 'lastRun' | 'mirror' | 'status' | 'retry' | 'resume'
>;

export interface NextStep {
  sentence: string;
  /** What a person runs, with CAPITALS for the words that only they can give. Null when it is not their move. */
  command: string | null;
}

export async function nextStep(connection: Connection, task: Standing): Promise<NextStep> {
  const { next } = task;
  if (task.mirror) return { sentence: wayOut(task), command: null };
  if (!next) return { sentence: 'Nothing. The task is closed.', command: null };
  const other = next.taskId === undefined ? '' : ` (task ${next.taskId})`;
  const due = next.dueAt === undefined ? '' : `, due at ${moment(next.dueAt)}`;
  return {
    sentence: `${nextSentences[next.action]}${other}${due}.`,
    command: await commandFor(connection, task, next),
  };
}

async function commandFor(connection: Connection, task: Standing, next: Next): Promise<string | null> {
  const { suggest } = connection;
  const id = next.taskId ?? task.id;
  const run = next.runId ?? (id === task.id ? task.lastRun?.id : undefined);
  switch (next.action) {
    case 'assign':
      return suggest('task edit', [id], { assignee: 'AGENT' });
    case 'message':
      return suggest('task message', [id, 'TEXT']);
    case 'answer':
      return task.presentation.reason === 'approval_open'
        ? suggest('task answer', [id], { request: next.requestId, approve: true })
        : suggest('task answer', [id, 'TEXT'], { request: next.requestId });
    case 'retry':
      return suggest('task retry', [id], { run });
    case 'resume':
      return suggest('task resume', [id]);
    case 'attest':
      return suggest('task attest', [id], { run, reason: 'REASON' });
    case 'release':
      return suggest('release', [id]);
    case 'set_status':
      return suggest('task edit', [id], { status: 'todo' });
    case 'edit_dependencies':
      return suggest('task edit', [id], { 'drop-dependency': await deadDependencies(connection, task) });
    case 'start_run':
    case 'finish_run':
    case 'acknowledge_stop':
    case 'finalize':
    case 'finish':
      return null;
  }
}

/** The cancelled ones. Which link of a cycle to break is a person's choice. */
async function deadDependencies({ ledger }: Connection, { blockedBy }: Standing): Promise<string[]> {
  if (blockedBy.length === 1) return blockedBy;
  const dependencies = await Promise.all(blockedBy.map((id) => ledger.getTask(id)));
  const cancelled = dependencies.filter(({ status }) => status === 'cancelled').map(({ id }) => id);
  return cancelled.length > 0 ? cancelled : ['TASK'];
}
