import type { Run } from '@runledger/client';
import { minutes, seconds } from './past.js';
import type { Stage } from './stage.js';

type Job = [id: string, title: string, command: string, output: string, summary: string];

const chores = [
  ['deps', 'Update the dependencies of', 'npm update && npm test', '212 tests passed', 'Updated 9 packages.'],
  ['flaky', 'Fix the flaky test in', 'npm test -- --repeat 200', '200 runs passed', 'The test raced a timer.'],
  ['logs', 'Quieten the logs of', 'npm run log-volume', '41% fewer lines', 'Health checks are no longer logged.'],
  ['types', 'Turn on strict types in', 'npm run typecheck', 'No errors', 'Fixed 37 errors, two of them real bugs.'],
] as const;

export const routineJobs = ['api', 'billing', 'search', 'mailer', 'admin', 'gateway'].flatMap((service) =>
  chores.map(([name, title, ...work]): Job => [`${service}-${name}`, `${title} the ${service} service`, ...work]),
);

async function begin(stage: Stage, id: string, title: string, workspace?: string): Promise<Run> {
  await stage.person.createTask({ id, title, assignee: 'coder', workspace });
  return stage.begin(id, 1);
}

export async function doJob(stage: Stage, [id, title, command, output, summary]: Job): Promise<void> {
  const run = await begin(stage, id, title);
  await stage.say(run, 'I will look at the code first, and then make the change.');
  await stage.shell(run, command, output);
  await stage.finish(run, { summary, artifacts: [{ kind: 'branch', ref: id }] });
}

/** Tasks that met trouble or a person, and came through. */
export async function recoveries(stage: Stage): Promise<void> {
  const { person, past } = stage;
  const crashed = await begin(stage, 'summarise-outage', "Summarise last week's outage");
  await stage.say(crashed, 'The outage began when the cache was');
  await stage.processStops(crashed);
  await crashed.fail('runner_exited');
  await stage.reportTextOnly(crashed);
  past.pass(31 * seconds);
  await stage.finish(await stage.begin('summarise-outage', 2), { summary: 'A cold cache overloaded the database.' });

  past.pass(40 * minutes);
  const stopped = await begin(stage, 'rename-flags', 'Rename the feature flags');
  await stage.save(stopped);
  await person.stopTask('rename-flags');
  await stage.processStops(stopped);
  await stopped.report('run.stop_acknowledged', {});
  await person.sendMessage('rename-flags', 'Keep the old names. Only remove the flags that nothing reads.');
  await stage.finish(await stage.begin('rename-flags', 2), { summary: 'Removed 11 unused flags.' });
}

/** Tasks that are open as the demo begins. */
export async function openWork(stage: Stage): Promise<void> {
  const { person } = stage;
  const waitsForReply = { disposition: 'yielded', continuation: 'response_wake' } as const;
  const asking = await begin(stage, 'export-format', 'Add an export of orders');
  await stage.ask(asking, 'input', 'Should the export be CSV or JSON?');
  await stage.finish(asking, { summary: 'I need to know the format.', ...waitsForReply });

  const approving = await begin(stage, 'drop-old-tables', 'Drop the old session tables');
  await stage.ask(approving, 'permission', 'May I drop sessions_2025? It holds 1.2 million rows.');
  await stage.finish(approving, { summary: 'Waiting for approval.', ...waitsForReply });

  await person.createTask({
    id: 'document-export',
    title: 'Document the export',
    assignee: 'writer',
    blockedBy: ['export-format'],
  });
  await person.createTask({ id: 'dark-mode', title: 'Add a dark theme to the admin pages', assignee: 'coder' });
  await person.pauseTask('dark-mode');

  const running = await begin(stage, 'speed-up-build', 'Speed up the build', 'monorepo');
  await stage.say(running, 'Most of the time goes to type checking. Measuring it for each package.');
  await stage.shell(running, 'npm run build -- --profile');
  await person.createTask({
    id: 'update-linter',
    title: 'Update the linter',
    assignee: 'coder',
    workspace: 'monorepo',
  });
}
