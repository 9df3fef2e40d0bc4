import type { ReplayReport } from '@runledger/client';
import type { DecisionSummary, Mismatch } from '@runledger/protocol';
import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { taskName } from '../../history/diff.js';
import { bothAnswers, indented, placeOf, shortId } from '../../history/words.js';
import { print, progress } from '../../terminal/output.js';
import { counted, number, table } from '../../terminal/text.js';

const causes: Record<Mismatch['cause'], string> = {
  decision_differs: 'The same engine and rules decide otherwise, so the record is not one that they made.',
  decision_missing: 'This fact calls for a decision, and none follows it.',
  engine_changed: 'Another version of the engine made this decision.',
  rules_unknown: 'The decision names a policy that has never been in force.',
  record_unreadable: 'The record cannot be read, so the rest of this task was not replayed.',
};

/** Two answers may differ in nothing that their sentences say. */
const inFull = ({ summary, reason, evidence, data }: DecisionSummary): string =>
  `${summary} (${reason}) ${JSON.stringify({ ...data, evidence })}`;

function mismatchLines(mismatch: ReplayReport['mismatches'][number]): string[] {
  const { taskId, tenant, cause, rules, engine } = mismatch;
  const versions = `recorded by ${engine.recorded ?? 'none'}, replayed by ${engine.replayed}`;
  const rows = [
    ['Rules', rules === null ? 'none' : shortId(rules)],
    ['Engine', versions],
  ];
  return [
    `${taskName(taskId, tenant)}, at ${placeOf(mismatch)}`,
    ...indented([`${causes[cause]} (${cause})`, ...table([...rows, ...bothAnswers(mismatch, 'Replayed', inFull)])]),
    '',
  ];
}

const summary = ({ decisions, tasks, mismatches: { length } }: ReplayReport): string =>
  `Replayed ${counted(decisions, 'decision')} of ${counted(tasks, 'task')}: ${length === 0 ? 'no' : number(length)} mismatch${length > 1 ? 'es' : ''}.`;

export const replay = clientCommand(
  'replay',
  'Decide every recorded decision again, under its own rules and context. Exits with 1 on a mismatch.',
  'replay fix-login',
  'replay --all',
)
  .argument('[task]')
  .option('--all', 'every task')
  .action(async (task, { all, ...options }, self) => {
    if ((task === undefined) === (all === undefined)) self.error('error: give either a task or --all');
    const show = progress();
    const onProgress = (soFar: ReplayReport): void => show(() => summary(soFar));
    const report = await connect(options).ledger.history.replay({ task }, { onProgress });
    print(report, () => [...report.mismatches.flatMap(mismatchLines), summary(report)]);
    if (report.mismatches.length > 0) process.exitCode = 1;
  });
