import { randomUUID } from 'node:crypto';
import { newestRun, type RunState, type TaskState } from '@runledger/domain';
import type { BodyOf, ResponseOf } from '@runledger/protocol';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';
import { contentsAt } from '../streams/contents.js';
import { briefOf } from '../streams/texts.js';
import { readHistory, toInputs } from './briefing.js';
import { withWorkspace } from './claim-workspace.js';

export type StartedRun = Omit<ResponseOf<'startRun'>, 'runnerToken'>;

export async function startRun(
  ledger: Ledger,
  caller: Caller,
  taskId: string,
  request: BodyOf<'startRun'>,
): Promise<Answer<StartedRun>> {
  const { tenant, author } = caller;
  const claim = { ...request, id: request.id ?? randomUUID() };

  const started = await withWorkspace(ledger, caller, { taskId, runId: claim.id }, () =>
    ledger.writer.transact(tenant, taskId, async (transaction) => {
      const outcome = await transaction.submit({ type: 'run.claimed', author, data: claim });
      if (outcome instanceof Rejection) return outcome;
      const { task, repeats } = outcome;
      const run =
        repeats === undefined ? newestRun(task) : task.runs.find(({ attempt }) => attempt.revision === repeats);
      // The id is reserved only for a start that the rules accept, and before the run is recorded.
      if (!run || !(await ledger.runIds.reserve(tenant, run.id, taskId, author))) return refusedBy('run_id_conflict');
      return { stream: transaction.base.stream, task, run };
    }),
  );
  return started instanceof Rejection ? started : brief(ledger, started.stream, started.task, started.run);
}

/** Everything that the attempt needs to begin. A repeated start gets the same, whatever has happened since. */
async function brief({ log }: Ledger, stream: string, task: TaskState, run: RunState): Promise<StartedRun> {
  const { attempt, generation, resume, directReply, offered } = run.attempt;
  const [contents, history] = await Promise.all([
    contentsAt(log, stream, [task.created.revision, ...offered.map(({ revision }) => revision)]),
    readHistory(log, stream, task, run),
  ]);
  return {
    run: { id: run.id, generation, attempt },
    task: { id: task.id, ...briefOf(contents.get(task.created.revision)) },
    directReply,
    resume,
    messages: toInputs(task.id, offered, contents),
    ...history,
  };
}
