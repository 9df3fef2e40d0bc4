import type { DecisionSummary, NamedAuthor, Redecided } from '@runledger/protocol';
import { because } from '../present/task.js';
import { moment } from '../terminal/text.js';

export const shortId = (rulesId: string): string => rulesId.slice(0, 12);

export function authorName({ kind, id, name, onBehalfOf }: NamedAuthor): string {
  // A runner's id is that of the token that started its run.
  if (kind === 'ledger' || kind === 'runner') return kind;
  return `${name ?? `token ${id}`}${onBehalfOf === undefined ? '' : ` for ${onBehalfOf}`}`;
}

export const unknowable = 'What would have followed cannot be known.';

export const placeOf = ({ revision, at, command }: Redecided): string =>
  `revision ${revision}, ${moment(at)}, on ${command}`;

/** The recorded answer, and the one that deciding again gave, as rows of a table. */
export function bothAnswers(
  { recorded, replayed, refusal }: Redecided,
  label: string,
  describe = ({ summary, reason }: DecisionSummary): string => `${summary} (${reason})`,
): [string, string][] {
  const rows = (heading: string, lines: string[]): [string, string][] =>
    (lines.length > 0 ? lines : ['No decision.']).map((line, index) => [index === 0 ? heading : '', line]);
  const refused = refusal === null ? [] : [`Refused. ${because(refusal)}`];
  return [...rows('Recorded', recorded.map(describe)), ...rows(label, [...refused, ...replayed.map(describe)])];
}

export const indented = (lines: readonly string[], margin = '  '): string[] =>
  lines.map((line) => (line === '' ? '' : margin + line));
