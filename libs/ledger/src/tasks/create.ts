import { randomUUID } from 'node:crypto';
import { exists } from '@runledger/domain';
import { sha256Hex } from '@runledger/log';
import { canonicalJson, limits, maskedJson, type BodyOf, type TaskView } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import { identifier } from '../ingest/identifier.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { act } from './act.js';
import { viewOf } from './read.js';

export async function createTask(
  ledger: Ledger,
  caller: Caller,
  request: BodyOf<'createTask'>,
): Promise<Answer<TaskView>> {
  const { title, description, assignee = null, workspace = null, parent = null } = request;
  const id = request.id ?? generateId(caller);
  const blockedBy = [...new Set(request.blockedBy)];
  const criteria = (request.criteria ?? []).map((criterion) =>
    typeof criterion === 'string' ? { id: criterion } : criterion,
  );

  const unfit =
    (await checkParent(ledger, caller.tenant, parent)) ??
    (await checkDependencies(ledger, caller.tenant, id, blockedBy));
  if (unfit) return unfit;
  const data = {
    assignee,
    workspace,
    parent,
    blockedBy,
    // The agent is shown the masked id, and its result will name that one.
    criteria: criteria.map((criterion) => identifier(String(maskedJson(criterion.id).value))),
  };
  const acted = await act(ledger, caller, id, { type: 'task.created', data }, { title, description, criteria });
  return acted instanceof Rejection ? acted : viewOf(ledger, acted.transaction.result(), acted.transaction.records);
}

/** A key gives the same id each time, so that a resend finds the task that it made. */
const generateId = ({ author, idempotencyKey }: Caller): string =>
  idempotencyKey === undefined ? randomUUID() : sha256Hex(canonicalJson([author, idempotencyKey])).slice(0, 32);

async function checkParent(ledger: Ledger, tenant: string, parent: string | null): Promise<Rejection | undefined> {
  const ancestors = await ledger.contexts.ancestors(tenant, parent);
  if (ancestors[0]?.revision === 0) return refusedBy('parent_not_found', { taskId: ancestors[0].id });
  if (ancestors.length <= limits.taskDepth) return undefined;
  return new Rejection(
    409,
    'task_too_deep',
    `A task may have at most ${limits.taskDepth} ancestors. Choose a parent nearer the top.`,
  );
}

/** A task is never deleted, so one that exists now still will when the command is decided. */
export async function checkDependencies(
  ledger: Ledger,
  tenant: string,
  taskId: string,
  ids: string[],
): Promise<Rejection | undefined> {
  if (ids.includes(taskId)) return refusedBy('dependency_cycle', { taskId });
  const snapshots = await Promise.all(ids.map((id) => ledger.reader.read(tenant, id)));
  const missing = snapshots.find(({ task }) => !exists(task));
  return missing && refusedBy('dependency_not_found', { taskId: missing.task.id });
}
