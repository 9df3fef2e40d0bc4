import { tick, type PersonCommand } from '@runledger/domain';
import type { BodyOf, ResponseOf, TaskView } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { recordId } from '../runs/briefing.js';
import { withWorkspace } from '../runs/claim-workspace.js';
import { taskStream, toEntry } from '../streams/snapshot.js';
import { act } from './act.js';
import { checkDependencies } from './create.js';
import { readTask } from './read.js';

type Viewed = Promise<Answer<TaskView>>;

async function actAndRead(
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  order: PersonCommand,
  content?: object,
): Viewed {
  const acted = await act(ledger, caller, taskId, order, content);
  return acted instanceof Rejection ? acted : readTask(ledger, caller.tenant, taskId);
}

/** Records whatever time and other streams have made true of a task. It is safe to send at any moment, from anywhere. */
export async function tickTask(ledger: Ledger, tenant: string, taskId: string): Promise<Answer<undefined>> {
  const outcome = await ledger.writer.transact(tenant, taskId, (transaction) => transaction.submit(tick));
  return outcome instanceof Rejection ? outcome : undefined;
}

export async function editTask(ledger: Ledger, caller: Caller, taskId: string, edit: BodyOf<'editTask'>): Viewed {
  const blockedBy = edit.blockedBy && [...new Set(edit.blockedBy)];
  const unfit = await checkDependencies(ledger, caller.tenant, taskId, blockedBy ?? []);
  const acted =
    unfit ??
    (await act(ledger, caller, taskId, {
      type: 'task.edited',
      data: { ...edit, blockedBy, key: caller.idempotencyKey },
    }));
  if (acted instanceof Rejection) return acted;
  // Now that the edit is in the log, look for a cycle that it made with one that raced it.
  if (blockedBy) await tickTask(ledger, caller.tenant, taskId);
  return readTask(ledger, caller.tenant, taskId);
}

export const steerTask = (
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  type: 'task.stop_requested' | 'task.paused' | 'task.resumed' | 'task.released',
): Viewed => actAndRead(ledger, caller, taskId, { type, data: { key: caller.idempotencyKey } });

export const attestStop = (
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  { runId, reason }: BodyOf<'attestStop'>,
): Viewed =>
  actAndRead(
    ledger,
    caller,
    taskId,
    { type: 'run.stop_attested', runId, data: { key: caller.idempotencyKey } },
    { reason },
  );

export function answerRequest(
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  requestId: string,
  { answer, approved }: BodyOf<'answerRequest'>,
): Viewed {
  const data = { requestId, approved, hasAnswer: answer !== undefined, key: caller.idempotencyKey };
  return actAndRead(ledger, caller, taskId, { type: 'task.request_answered', data }, { body: answer ?? '' });
}

export async function sendMessage(
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  { clientRequestId, body }: BodyOf<'sendMessage'>,
): Promise<Answer<ResponseOf<'sendMessage'>>> {
  const acted = await act(
    ledger,
    caller,
    taskId,
    { type: 'task.message_sent', data: { key: clientRequestId } },
    { body },
  );
  return acted instanceof Rejection
    ? acted
    : { messageId: recordId(taskId, acted.revision), duplicate: acted.repeated };
}

export async function retryTask(
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  { observedRunId }: BodyOf<'retryTask'>,
): Promise<Answer<ResponseOf<'retryTask'>>> {
  const order = { type: 'task.retry_requested', data: { observedRunId, key: caller.idempotencyKey } } as const;
  const acted = await withWorkspace(ledger, caller, { taskId, runId: observedRunId }, () =>
    act(ledger, caller, taskId, order),
  );
  if (acted instanceof Rejection) return acted;

  // The receipt is the decision that follows the press, so a repeated key gets the first answer, a refusal included.
  const following = await ledger.log.readOutlines(taskStream(caller.tenant, taskId), {
    afterRevision: acted.revision,
    limit: 1,
  });
  const [decision] = following.map(toEntry);
  if (decision?.type === 'retry.refused') return refusedBy(decision.data.reason, { evidence: decision.data.evidence });
  if (decision?.type !== 'retry.admitted' && decision?.type !== 'retry.joined')
    throw new Error('A Retry has no decision in the log.');
  return {
    receiptId: recordId(taskId, acted.revision),
    strategy: decision.data.strategy,
    coalesced: decision.type === 'retry.joined',
  };
}
