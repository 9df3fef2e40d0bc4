import { RunledgerError } from '@runledger/client';
import { minutes, seconds } from './past.js';
import type { Stage } from './stage.js';

/** Two follow-ups fail before they begin, and each then hides the run that holds the work. */
export async function lostSession(stage: Stage): Promise<void> {
  const { person, past } = stage;
  const id = 'lost-session';
  await person.createTask({ id, title: 'Move the invoices to the new billing tables', assignee: 'coder' });
  const owner = await stage.begin(id, 1);
  await stage.say(owner, 'I will copy the invoices in batches, and compare the totals afterwards.');
  await stage.shell(owner, 'npm run migrate:invoices', 'Copied 48,211 invoices. The totals agree.');
  await stage.finish(owner, { summary: 'The invoices are in the new tables, and the totals agree.' });

  const failsToBegin = async (turn: number, code: string): Promise<void> => {
    const followUp = await stage.start(id, turn);
    await stage.checkpoint(followUp, null);
    await followUp.fail(code, { providerWorkStarted: false });
  };
  past.pass(25 * minutes);
  await person.sendMessage(id, 'Thanks. Please move the credit notes in the same way.');
  await failsToBegin(2, 'runner_state_identity_mismatch');
  past.pass(6 * minutes);
  await person.retryTask(id, `${id}-2`);
  await failsToBegin(3, 'native_controller_recovery_unsupported');
}

/** The work is done and saved, but contention keeps it from being applied, and Retry is refused. */
export async function unappliedResult(stage: Stage): Promise<void> {
  const { person, past } = stage;
  const id = 'unapplied-result';
  await person.createTask({ id, title: 'Write the release notes for 4.2', assignee: 'writer' });
  const run = await stage.begin(id, 1, { agent: 'writer', finalizer: 'controller' });
  await stage.shell(run, 'git log --oneline v4.1..HEAD', '63 commits');
  const artifacts = [{ kind: 'file', ref: 'doc/releases/4.2.md' }];
  await stage.finish(run, { summary: 'The notes cover all 63 commits, with two upgrade steps.', artifacts });

  for (const waitMs of [2 * minutes, 10 * minutes, 20 * minutes]) {
    for (let tries = 0; tries < 3; tries++) {
      await run.report('finalization.attempted', { outcome: 'failed', cause: 'status_cas_exhausted' });
      past.pass(31 * seconds);
    }
    past.pass(waitMs);
  }
  await person.retryTask(id, run.id).catch((error: unknown) => {
    if (!(error instanceof RunledgerError && error.code === 'saved_result_retry_disabled')) throw error;
  });
}

/** A run uses up its attempts, and the task shows as if its work awaited a review. */
export async function falseReview(stage: Stage): Promise<void> {
  const { person, past } = stage;
  const id = 'false-review';
  await person.createTask({ id, title: 'Upgrade the search service to the new index format', assignee: 'coder' });
  const first = await stage.begin(id, 1);
  await stage.shell(first, 'npm run reindex -- --shard 1', 'Shard 1 of 4 is done.');
  await stage.restart(first, 'alive');
  await stage.save(first);
  await stage.restart(first, 'absent');

  for (const shard of [2, 3]) {
    const attempt = await stage.begin(id, 1, { controllerId: 'controller-3' });
    await stage.shell(attempt, `npm run reindex -- --shard ${shard}`, `Shard ${shard} of 4 is done.`);
    await stage.save(attempt);
    await stage.processStops(attempt);
    await attempt.fail('provider_timeout', { retryable: true });
    past.pass(31 * seconds);
  }
}
