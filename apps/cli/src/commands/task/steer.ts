import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import type { RetryStrategy, Runledger } from '@runledger/client';
import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { printChange } from '../../present/task.js';
import { print } from '../../terminal/output.js';

const button = (name: 'stop' | 'pause' | 'resume', summary: string, done: string): CommandUnknownOpts =>
  clientCommand(name, summary, `task ${name} fix-login`)
    .argument('<task>')
    .action(async (id, options) => {
      const connection = connect(options);
      await printChange(connection, `${done} ${id}.`, await connection.ledger[`${name}Task`](id));
    });

export const stop = button('stop', 'End the current response. A new message starts the next.', 'Sent Stop to');
export const pause = button('pause', 'Stop the runs of a task and its subtasks, and hold them.', 'Paused');
export const resume = button('resume', 'Lift a Pause.', 'Resumed');

export async function newestRun(ledger: Runledger, task: string, code = 'run_not_found'): Promise<string> {
  const run = (await ledger.getTask(task)).runs.at(-1);
  if (!run) throw new Failure(code, `Task ${task} has no run.`);
  return run.id;
}

const strategies: Record<RetryStrategy, string> = {
  continue: 'The next run continues the provider session.',
  fresh_session: "The next run starts a fresh session, with the task's history.",
  finalize_result: 'The saved result is applied again, with no new run.',
};

export const retry = clientCommand(
  'retry',
  'Retry the newest run, or apply its saved result again.',
  'task retry fix-login',
)
  .argument('<task>')
  .option('--run <id>', 'refuse unless this is still the newest run')
  .option('--key <key>', 'makes it safe to run this command again: one key is one press')
  .action(async (id, options) => {
    const { ledger } = connect(options);
    const observed = options.run ?? (await newestRun(ledger, id, 'nothing_to_retry'));
    const receipt = await ledger.retryTask(id, observed, { idempotencyKey: options.key });
    const outcome = receipt.coalesced ? 'had already been admitted' : 'was admitted';
    print(receipt, () => [`A Retry of ${id} ${outcome}. ${strategies[receipt.strategy]} (${receipt.strategy})`]);
  });

export const attest = clientCommand(
  'attest',
  "Vouch that a run's processes are gone. It is recorded under your name.",
  "task attest fix-login --run run-7 --reason 'The host was rebooted'",
)
  .argument('<task>')
  // No default: the newest run may have started after the operator looked.
  .requiredOption('--run <id>', 'the run that you checked')
  .requiredOption('--reason <text>', 'how you know')
  .action(async (id, { run, reason, ...options }) => {
    const connection = connect(options);
    const task = await connection.ledger.attestStop(id, { runId: run, reason });
    await printChange(connection, `Attested that run ${run} has stopped.`, task);
  });
