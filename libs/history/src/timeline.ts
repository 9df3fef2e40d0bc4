import { isDecision, type Entry, type Observation } from '@runledger/domain';
import { contentOf, promptIn, recordsAt, resultIn, textAt, type Ledger } from '@runledger/ledger';
import { importFlagsSchema, limits, type Explanation, type TimelineItem } from '@runledger/protocol';
import { nameAuthors } from './authors.js';
import type { RulesById } from './policies.js';
import { runOf, sentenceOf } from './sentences.js';
import { decideAgain, type Step } from './steps.js';

const maxTextLength = 400;

const routineTypes = new Set<Entry['type']>(['run.heartbeat', 'run.startup.step', 'run.phase.timing']);
const routineSignals = new Set<Observation['signal']>([
  'output',
  'usage',
  'usage_baseline',
  'action_started',
  'action_receipted',
  'effect',
]);

/** What an import found wrong with a record. That a credential was masked is no fault. */
const faultsOf = (entry: Entry): string[] =>
  'flags' in entry.data ? importFlagsSchema.parse(entry.data.flags).filter((flag) => flag !== 'masked') : [];

function isRoutine(entry: Entry): boolean {
  if (faultsOf(entry).length > 0) return false;
  if (entry.type === 'mirror.logged') return !entry.data.eventType.startsWith('native.');
  return entry.type === 'runner.event' ? routineSignals.has(entry.data.signal) : routineTypes.has(entry.type);
}

/** The records worth a line: all but the routine ones, and whichever a decision or an answer rests on. */
export async function readTimeline(
  ledger: Ledger,
  stream: string,
  steps: readonly Step[],
  rulesById: RulesById,
  answersRestOn: readonly number[],
): Promise<Pick<Explanation, 'timeline' | 'omitted'>> {
  const placed = steps.flatMap((step) => step.entries.map((entry) => ({ step, entry })));
  const needed = new Set(answersRestOn);
  const cited = new Set([...needed, ...placed.flatMap(({ entry }) => (isDecision(entry) ? entry.data.evidence : []))]);
  const notable = placed.filter(({ entry }) => !isRoutine(entry) || cited.has(entry.revision));
  const shown = notable.filter(
    ({ entry }, index) => index >= notable.length - limits.timelineItems || needed.has(entry.revision),
  );

  const entries = shown.map(({ entry }) => entry);
  const authors = entries.map(({ author }) => author);
  const [texts, named] = await Promise.all([readTexts(ledger, stream, entries), nameAuthors(ledger, authors)]);
  const timeline = shown.map(({ step, entry }): TimelineItem => {
    const { revision, at, type, author } = entry;
    const { basis, reason, evidence, ...data }: Record<string, unknown> = { ...entry.data };
    return {
      revision,
      at,
      type,
      author: named(author),
      runId: runOf(entry),
      summary: [sentenceOf(entry), ...faultsOf(entry).map((flag) => `Flagged: ${flag}.`)].join(' '),
      text: texts.get(revision) ?? null,
      data,
      decision: groundsOf(entry, step, rulesById),
    };
  });
  return { timeline, omitted: notable.length - shown.length };
}

/** The guards that a decision passed are not stored, but deciding it again gives them. */
function groundsOf(entry: Entry, { before }: Step, rulesById: RulesById): TimelineItem['decision'] {
  if (!isDecision(entry)) return null;
  const { reason, evidence, basis } = entry.data;
  const rules = rulesById(basis.rules);
  const again = rules && decideAgain(rules, before, basis).proposals.find((it) => it.entry.revision === entry.revision);
  const isSame = again !== undefined && isDecision(again.entry) && again.entry.data.reason === reason;
  return { reason, evidence, passed: isSame ? [...new Set(again.passed)] : [], rules: basis.rules };
}

type TextReader = (content: unknown) => string | null;

const textReaders: Partial<Record<Entry['type'] | Observation['signal'], TextReader>> = {
  'task.message_sent': (content) => textAt(content, 'body'),
  'task.request_answered': (content) => textAt(content, 'body'),
  'run.stop_attested': (content) => textAt(content, 'reason'),
  'mirror.commented': (content) => textAt(content, 'body'),
  'mirror.result_saved': (content) => textAt(resultIn(content), 'summary'),
  'mirror.run_seen': (content) => textAt(content, 'error'),
  'mirror.coordinator_seen': (content) => textAt(content, 'failure_detail', 'message'),
  'mirror.card_seen': (content) => textAt(content, 'next_action'),
  request_opened: promptIn,
  result: (content) => textAt(resultIn(content), 'summary'),
};

async function readTexts({ log }: Ledger, stream: string, entries: readonly Entry[]): Promise<Map<number, string>> {
  const readers = new Map<number, TextReader>();
  for (const entry of entries) {
    const reader = textReaders[entry.type === 'runner.event' ? entry.data.signal : entry.type];
    if (reader) readers.set(entry.revision, reader);
  }
  const texts = new Map<number, string>();
  for await (const record of recordsAt(log, stream, [...readers.keys()])) {
    const { revision } = record.header;
    const text = readers.get(revision)?.(contentOf(record));
    if (text)
      texts.set(revision, text.length > maxTextLength ? `${text.slice(0, maxTextLength).toWellFormed()}…` : text);
  }
  return texts;
}
