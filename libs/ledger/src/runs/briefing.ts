import type { Input, RunState, TaskState } from '@runledger/domain';
import type { Log } from '@runledger/log';
import { limits, type HistoryEntry, type RunInput } from '@runledger/protocol';
import { contentOf, recordsAt } from '../streams/contents.js';
import { promptIn, resultIn, textAt } from '../streams/texts.js';

const historyLength = limits.eventBytes;

/** A message or a Retry receipt is named by the record that holds it. */
export const recordId = (taskId: string, revision: number): string => `${taskId}:${revision}`;

export const toInputs = (taskId: string, inputs: readonly Input[], contents: Map<number, unknown>): RunInput[] =>
  inputs.map(({ revision, requestId, approved }) => ({
    id: recordId(taskId, revision),
    body: textAt(contents.get(revision), 'body'),
    requestId,
    approved,
  }));

const bodies = {
  message: (content: unknown) => textAt(content, 'body'),
  answer: (content: unknown) => textAt(content, 'body'),
  question: promptIn,
  result: (envelope: unknown) => textAt(resultIn(envelope), 'summary'),
};

/** What a fresh session needs: what was said before this attempt, and the actions whose outcome nobody knows. */
export async function readHistory(
  log: Log,
  stream: string,
  task: TaskState,
  { attempt }: RunState,
): Promise<{ history: HistoryEntry[]; historyTruncated: boolean }> {
  const offered = new Set(attempt.offered.map(({ revision }) => revision));
  const remarks = task.conversation
    .filter(({ revision }) => revision < attempt.revision && !offered.has(revision))
    .reverse();
  const said: HistoryEntry[] = [];
  let length = 0;
  for await (const record of recordsAt(
    log,
    stream,
    remarks.map(({ revision }) => revision),
  )) {
    const remark = remarks[said.length];
    const body = remark ? bodies[remark.kind](contentOf(record)) : null;
    length += body?.length ?? 0;
    if (!remark || length > historyLength) break;
    said.push({ ...remark, body });
  }

  const unknown = task.runs.flatMap((run) =>
    run.actions.open
      .filter(({ revision }) => revision < attempt.revision)
      .map(({ revision, id, tool }): HistoryEntry => ({
        kind: 'unknown_action',
        revision,
        runId: run.id,
        actionId: id,
        tool,
      })),
  );
  return {
    history: [...said, ...unknown].sort((a, b) => a.revision - b.revision),
    historyTruncated: task.conversationCut || said.length < remarks.length,
  };
}
