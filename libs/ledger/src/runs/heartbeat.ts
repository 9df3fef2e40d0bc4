import { findRun, isLive, statusOf } from '@runledger/domain';
import type { BodyOf, ResponseOf } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { contentsAt } from '../streams/contents.js';
import { taskStream } from '../streams/snapshot.js';
import { toInputs } from './briefing.js';

/** Answers once there is a Stop or an answer to act on, the run is over, or `waitEnds` aborts. */
export async function heartbeat(
  ledger: Ledger,
  { tenant, author }: Caller,
  runId: string,
  { generation, waitMs, afterRevision }: BodyOf<'heartbeat'>,
  waitEnds: AbortSignal,
): Promise<Answer<ResponseOf<'heartbeat'>>> {
  const taskId = await ledger.runIds.taskOf(tenant, runId);
  if (taskId === undefined) return refusedBy('run_not_found');
  const stream = taskStream(tenant, taskId);

  const beat = () =>
    ledger.writer.transact(tenant, taskId, async (transaction) => {
      const outcome = await transaction.submit({ type: 'run.heartbeat', author, runId, data: { generation } });
      if (outcome instanceof Rejection) return outcome;
      const { task } = outcome;
      const run = findRun(task, runId);
      if (!run) return refusedBy('run_not_found');
      const live = isLive(run) && run.nextAttempt === null;
      const answers = task.pending.filter(
        ({ requestId, revision }) => live && requestId !== undefined && revision > run.attempt.revision,
      );
      const stop = run.stop && { revision: run.stop.revision, pausedBy: run.stop.pausedBy };
      return { revision: transaction.revision, live, taskStatus: statusOf(transaction.rules, task), stop, answers };
    });

  const state =
    waitMs === 0
      ? await beat()
      : await ledger.watch.until(stream, waitEnds, beat, (seen) => {
          if (seen instanceof Rejection || !seen.live) return true;
          return [seen.stop, ...seen.answers].some((news) => news !== null && news.revision > afterRevision);
        });
  if (state instanceof Rejection) return state;
  const contents = await contentsAt(
    ledger.log,
    stream,
    state.answers.map(({ revision }) => revision),
  );
  return { ...state, answers: toInputs(taskId, state.answers, contents) };
}
