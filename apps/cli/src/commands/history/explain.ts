import { Option } from '@commander-js/extra-typings';
import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { chooseRules } from '../../history/files.js';
import { asMarkdown, forTerminal } from '../../history/layout.js';
import { tell } from '../../history/story.js';
import { nextStep } from '../../present/next-step.js';
import { print } from '../../terminal/output.js';

export const explain = clientCommand(
  'explain',
  "Tell a task's history: each decision and answer, with its reason, evidence and guards.",
  'explain fix-login',
  'explain fix-login --at 2027-01-31T09:30:00Z --rules policy.yaml',
)
  .argument('<task>')
  .option('--at <revision|time>', 'as the task stood then, under the rules then in force')
  .option('--rules <file|id>', 'under these rules instead')
  .addOption(new Option('--markdown', 'print a timeline for a post-mortem').conflicts('json'))
  .action(async (id, { at, rules, markdown, ...options }) => {
    const connection = connect(options);
    const chosen = rules === undefined ? {} : await chooseRules(rules);
    const explanation = await connection.ledger.history.explainTask(id, { at, ...chosen });
    const { task } = explanation;
    const next = await nextStep(connection, { ...task, lastRun: task.runs.at(-1) ?? null });
    print(explanation, () => (markdown ? asMarkdown : forTerminal)(tell(explanation, next), explanation));
  });
