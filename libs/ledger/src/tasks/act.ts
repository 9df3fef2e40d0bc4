import type { Command, PersonCommand } from '@runledger/domain';
import type { StoredRecord } from '@runledger/log';
import { canonicalJson, maskedJson } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import type { Transaction } from '../streams/transaction.js';

export interface Acted {
  /** The revision of the command's record: the first one's, if this was a repeat. */
  revision: number;
  repeated: boolean;
  transaction: Transaction;
}

/** Carries out a person's command once. A repeat must come from the same author with the same body. */
export function act(
  ledger: Ledger,
  { tenant, author }: Caller,
  taskId: string,
  order: PersonCommand,
  content?: object,
): Promise<Answer<Acted>> {
  const command: Command = { ...order, author };
  const carried = { content: content && maskedJson(content).json };
  const creates = order.type === 'task.created';

  const work = async (transaction: Transaction): Promise<Answer<Acted>> => {
    const outcome = await transaction.submit(command, carried);
    if (outcome instanceof Rejection) return outcome;
    if (outcome.repeats === undefined) {
      const revision =
        outcome.proposals.find(({ entry }) => entry.type === command.type)?.entry.revision ?? transaction.revision;
      return { revision, repeated: false, transaction };
    }
    const [first] = await ledger.log.readRevisions(transaction.base.stream, [outcome.repeats]);
    const isAuthor = creates || canonicalJson(first?.header.author) === canonicalJson(author);
    if (first && isAuthor && isSameOrder(first, order, content))
      return { revision: outcome.repeats, repeated: true, transaction };
    return refusedBy(creates ? 'task_exists' : 'idempotency_conflict', { evidence: [outcome.repeats] });
  };
  return ledger.writer.transact(tenant, taskId, work, { likelyNew: creates });
}

function isSameOrder(
  { header, data, content: kept }: StoredRecord,
  order: PersonCommand,
  content: object | undefined,
): boolean {
  return (
    header.type === order.type &&
    header.run?.id === ('runId' in order ? order.runId : undefined) &&
    canonicalJson(data) === canonicalJson(order.data) &&
    // Erased text cannot be compared, and must not come back.
    (kept === null || kept.text === maskedJson(content, { version: header.masker }).json)
  );
}
