import type { EntryOf } from '../records/entry.js';
import type { RunState } from '../state/run.js';
import type { Input } from '../state/owed.js';
import type { Remark, TaskState } from '../state/task.js';
import { markOf } from '../verdict.js';
import { owe } from './debts.js';

const remarksKept = 500;
const requestsKept = 100;

function remark(task: TaskState, said: Remark): TaskState {
  const conversation = [...task.conversation, said];
  if (conversation.length <= remarksKept) return { ...task, conversation };
  return { ...task, conversation: conversation.slice(1), conversationCut: true };
}

/** A message closes any open question or approval, and grants nothing. */
export function receiveMessage(task: TaskState, entry: EntryOf<'task.message_sent'>): TaskState {
  const received = { ...task, pending: [...task.pending, markOf(entry)], requests: [] };
  return owe(remark(received, { kind: 'message', revision: entry.revision }), 'message_received', entry);
}

export function receiveAnswer(task: TaskState, entry: EntryOf<'task.request_answered'>): TaskState {
  const { requestId, approved } = entry.data;
  const received = {
    ...task,
    pending: [...task.pending, { ...markOf(entry), requestId, approved }],
    requests: task.requests.filter((request) => request.id !== requestId),
  };
  return owe(remark(received, { kind: 'answer', revision: entry.revision, approved }), 'request_answered', entry);
}

/** What an event of the current attempt means for the task's messages and requests. */
export function hearRunner(task: TaskState, run: RunState, entry: EntryOf<'runner.event'>): TaskState {
  const { data, revision } = entry;
  const offered = (input: Input): boolean => input.revision < run.attempt.revision;

  if (data.signal === 'turn_started') return take(task, offered);
  if (data.signal === 'result' && run.result?.revision === revision) {
    // An agent that reports its work done is no longer waiting for an answer that came during the run.
    const finished = data.disposition === 'done';
    const taken = take(task, (input) => offered(input) || (finished && input.requestId !== undefined));
    return remark(taken, { kind: 'result', revision });
  }
  if (data.signal === 'request_opened') {
    const others = task.requests.filter((request) => request.id !== data.requestId).slice(1 - requestsKept);
    const requests = [...others, { ...markOf(entry), id: data.requestId, kind: data.kind, runId: run.id }];
    return remark({ ...task, requests }, { kind: 'question', revision });
  }
  if (data.signal === 'request_closed') {
    const closed = { ...task, requests: task.requests.filter((request) => request.id !== data.requestId) };
    return take(closed, (input) => data.resolved && input.requestId === data.requestId);
  }
  return task;
}

function take(task: TaskState, isTaken: (input: Input) => boolean): TaskState {
  const pending = task.pending.filter((input) => !isTaken(input));
  const answersWait = pending.some((input) => input.requestId !== undefined);
  return { ...task, pending, debts: task.debts.filter((debt) => answersWait || debt.cause !== 'request_answered') };
}
