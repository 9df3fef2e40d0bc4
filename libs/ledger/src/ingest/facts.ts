import { findRun, isDecision, type Command } from '@runledger/domain';
import type { Log } from '@runledger/log';
import { canonicalJson, factSchema, type Author, type Fact, type ResponseOf } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { payloadOf } from '../runs/events.js';
import { revisionOf, toEntry } from '../streams/snapshot.js';
import type { Transaction } from '../streams/transaction.js';
import { validate } from '../validate.js';
import { prepareAll } from './prepare.js';
import { sequence, type Sourced } from './sequence.js';

type Reply = ResponseOf<'reportFacts'>;

/** No command leads to more decisions than this. */
const maxDecisions = 16;

export async function reportFacts(
  ledger: Ledger,
  caller: Caller,
  runId: string,
  values: readonly unknown[],
): Promise<Answer<Reply>> {
  const taskId = await ledger.runIds.taskOf(caller.tenant, runId);
  if (taskId === undefined) return refusedBy('run_not_found');
  // Describing every element of a long, faulty list would take seconds.
  const facts = prepareAll(values, (value) => validate(factSchema, value, 'fact', { abortEarly: true }));
  if (facts instanceof Rejection) return facts;

  return ledger.writer.transact(caller.tenant, taskId, async (transaction) => {
    const run = findRun(transaction.task, runId);
    if (!run) return refusedBy('run_not_found');
    const items = facts.map((fact) => sourced(transaction, caller.author, runId, run.attempt.attempt, fact));
    const sequenced = await sequence(ledger.log, transaction, runId, items);
    if (sequenced instanceof Rejection) return sequenced;
    const decisions = await Promise.all(
      [...new Set(sequenced.revisions)].map((revision) => decisionsAfter(ledger.log, transaction, revision)),
    );
    return { acks: sequenced.acks, decisions: decisions.flat() };
  });
}

function sourced(transaction: Transaction, author: Author, runId: string, attempt: number, fact: Fact): Sourced {
  const { type, generation, sourceInstanceId: instanceId, sourceSeq: seq } = fact;
  const data = { ...fact.data, generation };
  const source = { attempt, instanceId, kind: 'controller', seq } as const;
  return {
    source,
    opensAnywhere: false,
    isSameAs: (kept) => kept.header.type === type && canonicalJson(kept.data) === canonicalJson(data),
    // The compiler cannot follow `type` and `data` through a spread together.
    write: () => transaction.submit({ type, author, runId, data } as Command, { source }),
  };
}

/** A resent fact is answered with the decisions that it led to the first time, since that reply may have been lost. */
async function decisionsAfter(log: Log, transaction: Transaction, revision: number): Promise<Reply['decisions']> {
  const head = revisionOf(transaction.base);
  const following =
    revision > head
      ? transaction.records.slice(revision - head, revision - head + maxDecisions)
      : await log.readOutlines(transaction.base.stream, { afterRevision: revision, limit: maxDecisions });
  return following
    .filter((record) => record.data !== null)
    .map(toEntry)
    .filter((entry) => isDecision(entry) && entry.data.basis.context.revision === revision - 1)
    .map((entry) => ({ type: entry.type, data: payloadOf({ ...entry.data }) }));
}
