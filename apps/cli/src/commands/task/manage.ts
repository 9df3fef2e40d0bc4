import { Option } from '@commander-js/extra-typings';
import { clientCommand, repeated } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { statuses } from '../../present/choices.js';
import { printChange, printTask } from '../../present/task.js';

export const create = clientCommand(
  'create',
  'Create a task.',
  "task create 'Fix the login' --id fix-login --assignee coder",
)
  .argument('<title>')
  .option('--id <id>', 'its id (default: a new one)')
  .option('--description <text>', 'what is to be done')
  .option('--assignee <agent>', 'the agent that is to do it')
  .option('--workspace <id>', 'a workspace that one run holds at a time')
  .option('--parent <task>', 'the task that it is part of')
  .option('--blocked-by <task>', 'a task that must be done first; repeatable', repeated)
  .option('--criterion <id>', 'what a result must satisfy; repeatable', repeated)
  .action(async (title, { json, data, tenant, criterion, ...fields }) => {
    const connection = connect({ data, tenant });
    const task = await connection.ledger.createTask({ title, ...fields, criteria: criterion });
    await printChange(connection, `Created ${task.id}.`, task);
  });

export const show = clientCommand(
  'show',
  "Show a task's status, Retry and resume source, why they are so, and what happens next.",
  'task show fix-login',
)
  .argument('<task>')
  .action(async (id, options) => {
    const connection = connect(options);
    await printTask(connection, await connection.ledger.getTask(id));
  });

export const edit = clientCommand(
  'edit',
  "Set a task's status, assignee or dependencies.",
  'task edit fix-login --status todo',
)
  .argument('<task>')
  .addOption(new Option('--status <status>', 'the new status').choices(statuses))
  .option('--assignee <agent>', 'the new assignee')
  .addOption(new Option('--unassign', 'leave it with no assignee').conflicts('assignee'))
  .option('--add-dependency <task>', 'a task that must be done first; repeatable', repeated)
  .option('--drop-dependency <task>', 'a task to wait for no longer; repeatable', repeated)
  .action(async (id, options, self) => {
    const { status, addDependency: added = [], dropDependency: dropped = [] } = options;
    const assignee = options.unassign ? null : options.assignee;
    const editsDependencies = added.length + dropped.length > 0;
    if (status === undefined && assignee === undefined && !editsDependencies) {
      self.error('error: give --status, --assignee, --unassign, --add-dependency or --drop-dependency');
    }
    const connection = connect(options);
    const { ledger } = connection;
    const blockedBy = editsDependencies ? revised((await ledger.getTask(id)).blockedBy, added, dropped) : undefined;
    await printChange(connection, `Edited ${id}.`, await ledger.editTask(id, { status, assignee, blockedBy }));
  });

function revised(dependencies: string[], added: string[], dropped: string[]): string[] {
  const stranger = dropped.find((id) => !dependencies.includes(id));
  if (stranger !== undefined) throw new Failure('dependency_not_found', `The task does not depend on ${stranger}.`);
  return [...new Set([...dependencies, ...added])].filter((id) => !dropped.includes(id));
}
