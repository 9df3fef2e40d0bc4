import type { ResponseOf } from '@runledger/client';
import type { HistoryEntry, RunInput } from '@runledger/protocol';

export interface Briefing {
  start: ResponseOf<'startRun'>;
  /** Why the run is owed. */
  reason: string;
  /** It is expected to report through the bridge. */
  bridged: boolean;
  /** What earlier attempts of this run did. */
  calls: string[];
}

const bridgeNote =
  'When the work is finished, call the runledger tool `finish`. If somebody must act before you can go on, call ' +
  '`block`. To put a question to a person, call `ask`. Then end your turn.';
const interrupted =
  'Your last turn was interrupted. Go on from where it stopped, and do not repeat what is already done. ' +
  'If it had called `finish`, `block` or `ask`, call that again.';
const incomplete = 'Your last turn did not report the task complete. Do what remains, and no more.';
const directReply = 'A person has written to you. Act on what they wrote. If they only want an answer, just answer.';

const speakers = { message: 'Message', question: 'Your question', answer: 'Answer', result: 'Your result' };

/** Only what the session does not have: everything for a fresh one, and the news for one that is resumed. */
export function promptFor({ start, reason, bridged, calls }: Briefing): string {
  const resumed = start.resume.checkpoint !== undefined;
  const { task, messages, history, historyTruncated } = start;
  const continues = resumed && (start.resume.runId === start.run.id || reason === 'retry_admitted');
  // A provider may not have saved the prompt of a turn that reached no result.
  const told = resumed ? history.slice(history.findLastIndex(({ kind }) => kind === 'result') + 1) : history;
  const criteria = task.criteria.map(({ id, description }) => `- ${id}${description ? `: ${description}` : ''}`);
  const notes = [
    continues && interrupted,
    reason === 'completion_evidence_incomplete' && incomplete,
    bridged && start.directReply && directReply,
    bridged && bridgeNote,
  ].filter((note) => note !== false);

  return `${[
    `# ${resumed ? 'Go on with the task' : 'Task'}: ${task.title ?? task.id}`,
    ...(resumed ? [] : [task.description ?? [], section('Criteria', criteria, '\n')].flat()),
    ...section(historyTruncated && !resumed ? 'Earlier (the oldest part is left out)' : 'Earlier', told.map(recall)),
    ...section('Calls already made', calls, '\n'),
    ...section('New messages', messages.map(quote)),
    ...section('How to go on', notes),
  ].join('\n\n')}\n`;
}

const section = (title: string, entries: string[], gap = '\n\n'): string[] =>
  entries.length === 0 ? [] : [`## ${title}`, entries.join(gap)];

function said(speaker: string, { body, approved }: Pick<RunInput, 'body' | 'approved'>): string {
  if (approved === undefined) return `${speaker}: ${body ?? '(erased)'}`;
  return `${speaker}: ${approved ? 'Approved.' : 'Denied.'} ${body ?? ''}`.trimEnd();
}

const quote = (input: RunInput): string => said(speakers[input.requestId === undefined ? 'message' : 'answer'], input);

const recall = (entry: HistoryEntry): string =>
  entry.kind === 'unknown_action'
    ? `Unknown outcome: ${entry.tool} (${entry.actionId}) began and was cut off. Check its effects before you repeat it.`
    : said(speakers[entry.kind], entry);
