import type { ImportReport, ReportFlag } from '@runledger/paperclip';
import { counted, moment, number, table } from '../terminal/text.js';

const meanings: Record<ReportFlag, string> = {
  gap: "Kept. Events before it are missing from its source's numbering.",
  out_of_order: 'Kept. It arrived after an event with a higher number.',
  unknown_type: 'Kept, and taken for possible work.',
  unknown_status: 'Kept. An issue counts as todo, and a run as running or interrupted.',
  digest_mismatch: 'Kept. It is not what Paperclip hashed.',
  digest_missing: 'Kept. Paperclip stored no digest to check.',
  unreadable: 'Kept as it was stored, and taken for possible work.',
  too_large: 'Over 1 MB, so only its start is kept.',
  masked: 'It held a credential, which was masked after its digest was checked.',
  run_waits: 'Not imported yet: the run has no issue, and has not finished.',
  run_elsewhere: 'Not imported: another task already has a run with this id.',
  events_differ: 'Paperclip has removed events, or added some before those already imported.',
};

export function reportLines({ takenAt, companies, found, added, deleted, ...report }: ImportReport): string[] {
  const sum = ({ tasks, runs, events }: typeof added | typeof found): string =>
    `${counted(tasks, 'task')}, ${counted(runs, 'run')}, ${counted(events, 'event')}`;
  const flagged = report.flagged.flatMap(({ flag, count, examples }) => [
    [flag, number(count), meanings[flag]],
    ...examples.flatMap(({ task, row }) => (task === null ? [] : [['', '', `  ${task}  ${row}`]])),
  ]);
  return [
    `Read ${companies.join(', ') || 'no company'} as of ${moment(takenAt)}.`,
    ...table([
      ['Found', `${sum(found)}, ${counted(found.comments, 'comment')}`],
      ['Added', added.records === 0 ? 'nothing' : `${sum(added)}; ${counted(added.records, 'record')} in all`],
      ...(deleted > 0 ? [['Deleted', `${counted(deleted, 'issue')}, kept here as cancelled`]] : []),
      ...(report.lacks.length > 0 ? [['Unknown', `This schema lacks ${report.lacks.join(', ')}.`]] : []),
      ...(flagged.length === 0 ? [['Flagged', 'nothing']] : []),
      ...report.refused.map(({ task, code, detail }) => ['Refused', `${task}: ${detail} (${code})`]),
    ]),
    ...(flagged.length > 0 ? ['', ...table([['FLAG', 'ROWS', 'MEANING'], ...flagged], [1])] : []),
  ];
}
