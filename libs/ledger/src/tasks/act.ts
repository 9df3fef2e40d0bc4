import type { Command, PersonCommand } from '@runledger/domain';
import type { StoredRecord } from '@runledger/log';
import { canonicalJson, maskedJson } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';

export interface Acted {
  /** The revision of the command's record: the first one's, if this was a repeat. */
  revision: number;
  repeated: boolean;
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

  return ledger.writer.transact(tenant, taskId, async (transaction) => {
    const outcome = await transaction.submit(command, carried);
    if (outcome instanceof Rejection) return outcome;
    if (outcome.repeats === undefined) {
      const revision =
        outcome.proposals.find(({ entry }) => entry.type === command.type)?.entry.revision ?? transaction.revision;
      return { revision, repeated: false };
    }
    const [first] = await ledger.log.readRevisions(transaction.base.stream, [outcome.repeats]);
    const creates = order.type === 'task.created';
    const isAuthor = creates || canonicalJson(first?.header.author) === canonicalJson(author);
    if (first && isAuthor && isSameOrder(first, order, content)) return { revision: outcome.repeats, repeated: true };
    return refusedBy(creates ? 'task_exists' : 'idempotency_conflict', { evidence: [outcome.repeats] });
  });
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
