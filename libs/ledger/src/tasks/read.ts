import { bareContext, describedAt, exists, newestRun, view, type Context } from '@runledger/domain';
import type { ChainedRecord, Log } from '@runledger/log';
import type { Answers, TaskView } from '@runledger/protocol';
import { timeAfter } from '../clock.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, type Answer } from '../rejection.js';
import { contentOf, contentsAt } from '../streams/contents.js';
import { revisionOf, type Snapshot } from '../streams/snapshot.js';
import { briefOf, promptIn, resultIn, textAt } from '../streams/texts.js';

/** The context of a task at this moment. */
export const contextNow = (ledger: Ledger, snapshot: Snapshot): Promise<Context> =>
  ledger.contexts.read(
    snapshot.tenant,
    snapshot.task,
    bareContext(timeAfter(ledger.clock, snapshot.head), revisionOf(snapshot)),
  );

/** One task's view comes from its own stream, so it is always current. */
export async function readTask(ledger: Ledger, tenant: string, taskId: string): Promise<Answer<TaskView>> {
  const snapshot = await ledger.reader.read(tenant, taskId);
  return exists(snapshot.task) ? viewOf(ledger, snapshot) : refusedBy('task_not_found');
}

/** `written` are records that the caller has just appended, which need not be read back. */
export async function viewOf(
  ledger: Ledger,
  snapshot: Snapshot,
  written?: readonly ChainedRecord[],
): Promise<TaskView> {
  const answers = view(ledger.rules.current, snapshot.task, await contextNow(ledger, snapshot));
  return withTexts(ledger.log, snapshot, answers, written);
}

/** Adds the few texts that a person needs to act on the answers. */
export async function withTexts(
  log: Log,
  snapshot: Snapshot,
  answers: Answers,
  written: readonly ChainedRecord[] = [],
): Promise<TaskView> {
  const { task } = snapshot;
  const blocked = answers.statusReason === 'task_wide_blocker_bound' ? newestRun(task)?.result : null;
  const wanted = [describedAt(task), ...answers.requests, ...(blocked ? [blocked] : [])].map(
    ({ revision }) => revision,
  );
  const known = new Map(written.map((record) => [record.header.revision, contentOf(record)]));
  const unread = wanted.filter((revision) => !known.has(revision));
  const contents = new Map([...known, ...(await contentsAt(log, snapshot.stream, unread))]);
  const { title, description } = briefOf(contents.get(describedAt(task).revision));
  const result = blocked && resultIn(contents.get(blocked.revision));
  const owner = textAt(result, 'blocker', 'owner', 'name');
  return {
    id: task.id,
    title,
    description,
    revision: revisionOf(snapshot),
    ...answers,
    requests: answers.requests.map((request) => ({ ...request, prompt: promptIn(contents.get(request.revision)) })),
    blocker: owner === null ? undefined : { owner, unblockAction: textAt(result, 'blocker', 'unblockAction') ?? '' },
  };
}
