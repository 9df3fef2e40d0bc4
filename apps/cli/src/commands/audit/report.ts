import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { AuditEvent, AuditReport } from '@runledger/audit';
import { clientCommand, day, repeated } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { csvLine } from '../../terminal/csv.js';
import { print, warn } from '../../terminal/output.js';
import { counted, shorten, table } from '../../terminal/text.js';
import { downloadBundle, readBundle, recordProgress } from './bundles.js';
import { checkpointHelp, keyHelp, readTrust } from './trust.js';
import { describeVerification } from './verify.js';

const dayMs = 86_400_000;

/** A day is taken whole, so as an end it stands for the start of the next one. */
const bound =
  (daysLater: number) =>
  (value: string): string => {
    const [, date, time] = /^(.{10})(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/.exec(value) ?? [];
    const ms = date === undefined ? NaN : Date.parse(day(date) + (time ?? '')) + (time ? 0 : daysLater * dayMs);
    if (Number.isNaN(ms))
      throw new InvalidArgumentError('Give a day or a time, such as 2027-01-31 or 2027-01-31T12:00Z.');
    return new Date(Math.min(ms, Date.parse('9999-12-31'))).toISOString();
  };

export const audit = clientCommand(
  'audit',
  'Verify a bundle or the live log, check the invariants, and list retries, replacements, attestations, rule changes and erasures.',
  'audit log.ndjson --from 2027-01-01 --to 2027-03-31 --csv',
)
  .argument('[file]', 'a bundle, or - for standard input')
  .option('--from <time>', 'the first day in UTC, or a time', bound(0))
  .option('--to <time>', 'the last day in UTC, or a time', bound(1))
  .option('--key <key>', keyHelp, repeated)
  .option('--checkpoint <file>', checkpointHelp)
  .addOption(new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json'))
  .action(async (file, { from, to, csv, ...options }, self) => {
    if (from !== undefined && to !== undefined && from >= to) self.error('error: --from must be before --to.');
    const trust = await readTrust(options);
    const bundle = file === undefined ? downloadBundle(connect(options), trust) : readBundle(file);
    const { auditBundle } = await import('@runledger/audit');
    const report = await auditBundle(bundle, { from, to }, { ...trust, onProgress: recordProgress('Audited') });
    print(report, () => (csv ? csvLines(report) : [...eventTable(report.events), '', ...findings(report)]));
    if (csv) warn(...findings(report));
    if (!report.ok) process.exitCode = 1;
  });

function eventTable(events: AuditEvent[]): string[] {
  if (events.length === 0) return ['Nothing to list was found in this period.'];
  const row = ({ author, ...event }: AuditEvent): string[] => [
    event.at.replace(/\.\d+Z$/, 'Z'),
    event.kind,
    event.taskId === null ? '-' : `${event.tenant ?? ''}/${event.taskId}#${event.revision}`,
    event.runId ?? '-',
    `${author.name ?? author.id}${author.onBehalfOf === undefined ? '' : ` for ${author.onBehalfOf}`}`,
    event.rules?.slice(0, 8) ?? '-',
    event.stopBasis ?? '-',
    [
      event.outcome,
      event.reason && `(${event.reason})`,
      event.nextRunId && `-> ${event.nextRunId}`,
      event.note && JSON.stringify(shorten(event.note, 80)),
    ]
      .filter(Boolean)
      .join(' '),
  ];
  return table([['TIME', 'KIND', 'TASK', 'RUN', 'WHO', 'RULES', 'STOP BASIS', 'WHAT'], ...events.map(row)]);
}

function findings({ invariants: { checked, violations }, verification }: AuditReport): string[] {
  const isWhole = verification.proved.length > 0;
  return [
    isWhole
      ? `Checked ${counted(checked.length, 'invariant')} independently of the rules: ${counted(violations.length, 'violation')}.`
      : 'The list and the checks end at the first fault.',
    ...violations.map(
      ({ tenant, taskId, revision, detail, invariant }) =>
        `  - ${tenant ?? ''}/${taskId ?? ''}#${revision}: ${detail} (${invariant})`,
    ),
    '',
    ...describeVerification(verification),
  ];
}

const columns = [
  ...['at', 'kind', 'tenant', 'taskId', 'revision', 'runId', 'outcome', 'authorKind', 'authorId', 'authorName'],
  ...['onBehalfOf', 'rules', 'reason', 'evidence', 'nextRunId', 'stopBasis', 'note'],
];

/** Violations and faults are rows too, so that the sheet alone never looks clean when the log is not. */
function csvLines({ events, invariants, verification }: AuditReport): string[] {
  const rows: Partial<Record<string, string | number | null>>[] = [
    ...events.map(({ author, evidence, ...event }) => ({
      ...event,
      ...{ authorKind: author.kind, authorId: author.id, authorName: author.name, onBehalfOf: author.onBehalfOf },
      evidence: evidence.join(' '),
    })),
    ...invariants.violations.map(({ invariant, detail, ...place }) => ({
      ...place,
      kind: 'violation',
      reason: invariant,
      note: detail,
    })),
    ...verification.faults.map(({ code, detail, stream, revision }) => ({
      kind: 'fault',
      outcome: stream,
      revision,
      reason: code,
      note: detail,
    })),
  ];
  return [columns.join(','), ...rows.map((row) => csvLine(columns.map((column) => row[column] ?? null)))];
}
