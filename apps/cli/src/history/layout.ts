import type { Divergence, Explanation } from '@runledger/protocol';
import { moment, oneLine, quoted, table, wrapped } from '../terminal/text.js';
import { comparisonHeading } from './comparison.js';
import type { Event, Story } from './story.js';
import { bothAnswers, indented, placeOf, unknowable } from './words.js';

const divergenceHeading = (divergence: Divergence): string =>
  `Under these rules the history would first have differed at ${placeOf(divergence)}, through ${divergence.causes.join(' and ')}.`;

function sideBySide(rows: Story['comparison']): string[] {
  const spread = (cells: string[][]): string[][] =>
    Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells.map((cell) => cell[line] ?? ''),
    );
  return table([comparisonHeading.map((name) => name.toUpperCase()), ...rows.flatMap(spread)]);
}

/** The answers come last, where a terminal leaves them in sight. */
export function forTerminal(
  { title, setting, answers, events, comparison }: Story,
  { divergence }: Explanation,
): string[] {
  let day: string | undefined;
  const eventRows = ({ revision, at, who, what, text, notes }: Event): string[][] => {
    const [date, time = ''] = moment(at).split('T');
    const heading = date === day ? [] : [['', '', '', `-- ${(day = date) ?? ''} --`]];
    const details = [...(text === null ? [] : quoted(text)), ...indented(wrapped(notes))];
    return [...heading, [String(revision), time, who, what], ...details.map((line) => ['', '', '', line])];
  };
  const answerRows = answers.flatMap(({ name, answer, notes, command }) => [
    ...wrapped([answer]).map((line, index) => [index === 0 ? name : '', line]),
    ...indented([...wrapped(notes), ...(command ? [command] : [])]).map((line) => ['', line]),
  ]);
  return [
    ...table(
      [
        ['REV', 'TIME', 'BY', 'WHAT'],
        ...events.flatMap((event) => (typeof event === 'string' ? [['', '', '', `(${event})`]] : eventRows(event))),
      ],
      [0],
    ),
    '',
    title,
    setting,
    '',
    ...(comparison.length > 0 ? [...sideBySide(comparison), ''] : []),
    ...table(answerRows),
    ...(divergence
      ? ['', divergenceHeading(divergence), ...indented(table(bothAnswers(divergence, 'Would be'))), unknowable]
      : []),
  ];
}

/** Also what would make a link, a mention or a formula on the sites where post-mortems are kept. */
const markup = /[\\`*[\]<>|~&#@$!]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./giu;
const plain = (text: string): string => oneLine(text).replace(markup, '\\$&');

const markdownTable = (heading: string[], rows: (string | string[])[][]): string[] =>
  [heading, heading.map(() => '---'), ...rows].map(
    (cells) => `| ${cells.map((cell) => [cell].flat().map(plain).join('<br>')).join(' | ')} |`,
  );

export function asMarkdown(
  { title, setting, answers, events, comparison }: Story,
  { divergence }: Explanation,
): string[] {
  const answerRows = answers.map(({ name, answer, notes, command }) => [name, answer, command ?? notes]);
  const eventRows = events.map((event) => {
    if (typeof event === 'string') return ['', '', '', `(${event})`, ''];
    const { revision, at, who, what, text, notes } = event;
    return [String(revision), moment(at), who, [what, ...(text === null ? [] : `“${text}”`.split(/\r?\n/))], notes];
  });
  return [
    `# ${plain(title)}`,
    '',
    plain(setting),
    '',
    ...markdownTable(['Question', 'Answer', 'Why'], answerRows),
    '',
    ...(comparison.length > 0 ? [...markdownTable(comparisonHeading, comparison), ''] : []),
    '## Timeline',
    '',
    ...markdownTable(['Revision', 'Time', 'By', 'What', 'Why'], eventRows),
    ...(divergence
      ? [
          '',
          '## First divergence',
          '',
          `${plain(divergenceHeading(divergence))} ${unknowable}`,
          '',
          ...markdownTable(['', 'Decision'], bothAnswers(divergence, 'Would be')),
        ]
      : []),
  ];
}
