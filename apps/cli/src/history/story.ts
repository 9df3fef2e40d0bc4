import type { Explanation, Grounds, TimelineItem } from '@runledger/protocol';
import { answerLines, answerNames } from '@runledger/protocol/standing.js';
import type { NextStep } from '../present/next-step.js';
import { because } from '../present/task.js';
import { counted, moment } from '../terminal/text.js';
import { comparisonRows } from './comparison.js';
import { authorName, shortId } from './words.js';

/** An explanation in words, before it is laid out for a terminal or as Markdown. */
export interface Story {
  title: string;
  setting: string;
  answers: { name: string; answer: string; notes: string[]; command?: string | null }[];
  /** For a mirror: each run, what Paperclip did, and what these rules say. */
  comparison: string[][][];
  /** A string stands for records that are left out. */
  events: (Event | string)[];
}

export interface Event {
  revision: number;
  at: string;
  who: string;
  what: string;
  text: string | null;
  notes: string[];
}

/** The comparison gives each run's id in full, so the timeline needs only its start. */
const uuid = /\b([\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}\b/g;

function notesOn({ reason, evidence, passed }: Grounds, lead = ''): string[] {
  const rests =
    evidence.length > 0 ? ` Rests on revision${evidence.length > 1 ? 's' : ''} ${evidence.join(', ')}.` : '';
  return [lead + because(reason) + rests, ...(passed.length > 0 ? [`Ruled out first: ${passed.join(', ')}.`] : [])];
}

export function tell(explanation: Explanation, next: NextStep): Story {
  const { task, at, isCurrent, grounds } = explanation;
  const lines = answerLines(task);
  const answer = (name: keyof typeof answerNames, notes: string[]): Story['answers'][number] => ({
    name: answerNames[name],
    answer: lines[name].replace(/ \([^ ]+\)$/, ''),
    notes,
  });
  // Most sources are runs that succeeded, which nobody expects to be skipped.
  const kept = task.runs.find(({ id }) => id === task.resume.runId)?.failure ? grounds.kept : null;
  const mirrored = task.mirror
    ? ` Mirrored from Paperclip, where it was ${task.mirror.status} at ${moment(task.mirror.asOf)}.`
    : '';
  const mayStart = grounds.start.reason === 'gates_open';

  return {
    title: `${task.id}: ${task.title ?? '(erased)'}`,
    setting: `At revision ${task.revision}, ${moment(at)}, under rules ${shortId(task.rules)}${isCurrent ? ', which are in force' : ''}.${mirrored}`,
    answers: [
      answer('status', notesOn({ reason: task.statusReason, evidence: [task.statusVersion], passed: [] })),
      answer('state', notesOn({ ...grounds.presentation, reason: task.presentation.reason, passed: [] })),
      answer('retry', notesOn(grounds.retry)),
      answer('resume', [...notesOn(grounds.resume), ...(kept ? notesOn(kept, 'Not skipped: ') : [])]),
      { name: 'Another run', answer: mayStart ? 'may start' : 'may not start', notes: notesOn(grounds.start) },
      { name: answerNames.next, answer: next.sentence, notes: [], command: isCurrent ? next.command : null },
    ],
    comparison: comparisonRows(explanation),
    events: eventsOf(explanation),
  };
}

function eventsOf({ timeline, omitted, task }: Explanation): Story['events'] {
  const between = (after: number, before: number): string[] =>
    before - after > 1 ? [counted(before - after - 1, omitted > 0 ? 'other record' : 'routine record')] : [];
  const firstListed = new Map<string, number>();
  const events = timeline.flatMap((item, index) => [
    ...between(timeline[index - 1]?.revision ?? 0, item.revision),
    eventOf(item, timeline[index - 1], task, firstListed),
  ]);
  const cut = omitted > 0 ? [`${counted(omitted, 'older item')} left out; an earlier --at shows them`] : [];
  return [...cut, ...events, ...between(timeline.at(-1)?.revision ?? 0, task.revision + 1)];
}

/** `firstListed` has the revision at which each list of guards was given, so that it is given once. */
function eventOf(
  item: TimelineItem,
  previous: TimelineItem | undefined,
  { rules, mirror }: Explanation['task'],
  firstListed: Map<string, number>,
): Event {
  const { revision, at, author, summary, text, decision } = item;
  // A mirror's records are written by whoever ran the import, and tell what its system did.
  const who = authorName(mirror ? { ...author, name: mirror.system } : author);
  const event = { revision, at, who, what: mirror ? summary.replace(uuid, '$1') : summary, text };
  if (!decision) return { ...event, notes: [] };
  // One verdict often leaves several records, and the view explains an announcement.
  const repeats = JSON.stringify(previous?.decision) === JSON.stringify(decision);
  if (repeats || item.type === 'task.stuck' || item.type === 'task.unstuck') return { ...event, notes: [] };
  const older = decision.rules === rules ? [] : [`Decided under rules ${shortId(decision.rules)}.`];
  const guards = decision.passed.join();
  const listedAt = firstListed.get(guards);
  if (listedAt === undefined) {
    if (guards !== '') firstListed.set(guards, revision);
    return { ...event, notes: [...notesOn(decision), ...older] };
  }
  const same = `Ruled out first: the same as at revision ${listedAt}.`;
  return { ...event, notes: [...notesOn({ ...decision, passed: [] }), same, ...older] };
}
