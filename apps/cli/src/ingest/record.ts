import { type Runledger, RunledgerError, type RunView, type Status, type TaskView } from '@runledger/client';
import { limits } from '@runledger/protocol';
import type { Connection } from '../connection/connect.js';
import { Failure } from '../failure.js';
import { counted, shorten } from '../terminal/text.js';
import type { RunPlan } from './plan.js';
import { describePlace, type Place } from './read-events.js';
import type { Spool } from './spool.js';

export interface RunReport {
  taskId: string;
  runId: string;
  committed: number;
  duplicates: number;
  runState: RunView['state'] | undefined;
  status: Status;
}

export interface Destination {
  task?: string;
  agent?: string;
}

/** The refusals of a start that setting the status to todo lifts. */
const needsReopening = new Set(['task_closed', 'task_blocked', 'nothing_owed', 'not_due', 'automatic_runs_exhausted']);

const refusedWith = (error: unknown, codes: ReadonlySet<string>): error is RunledgerError =>
  error instanceof RunledgerError && codes.has(error.code);

async function unlessMissing<Value>(read: Promise<Value>): Promise<Value | undefined> {
  try {
    return await read;
  } catch (error) {
    if (refusedWith(error, new Set(['task_not_found', 'run_not_found']))) return undefined;
    throw error;
  }
}

/** Writes checked runs to the ledger. Nothing that it sends depends on the time or the file's name. */
export class Recorder {
  readonly #ledger: Runledger;
  /** The tasks that an earlier run of this ingest belongs to. */
  readonly #visited = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly destination: Destination,
  ) {
    this.#ledger = connection.ledger;
  }

  async record(plan: RunPlan, spool: Spool, onProgress: (sent: number) => void): Promise<RunReport> {
    const { runId } = plan;
    const taskId = await this.#findOrStart(plan);
    this.#visited.add(taskId);
    const counts = { committed: 0, duplicates: 0 };
    for (const batch of plan.batches) {
      const { acks } = await this.#ledger.appendEvents(runId, spool.get(batch.events)).catch((error: unknown) => {
        const places = JSON.parse(spool.get(batch.places)) as Place[];
        throw located(error, places, runId, counts.committed);
      });
      for (const { disposition } of acks) counts[disposition === 'committed' ? 'committed' : 'duplicates']++;
      onProgress(counts.committed + counts.duplicates);
    }
    const { status, runs } = await this.#ledger.getTask(taskId);
    return { taskId, runId, ...counts, runState: runs.find(({ id }) => id === runId)?.state, status };
  }

  async #findOrStart(plan: RunPlan): Promise<string> {
    const named = plan.task?.id ?? this.destination.task;
    const owner = await this.#ownerOf(plan.runId);
    if (owner !== undefined) {
      if (named === undefined || named === owner) return owner;
      throw new Failure('run_id_conflict', `Run ${plan.runId} belongs to task ${owner}, not to ${named}.`);
    }
    if (plan.otherBinding) throw plan.otherBinding;
    const id = named ?? plan.runId;
    const title = shorten(plan.task?.title || `Run ${plan.runId}`, limits.titleLength);
    const task =
      (await unlessMissing(this.#ledger.getTask(id))) ??
      (await this.#ledger.createTask({ id, title, assignee: this.destination.agent ?? 'ingest' }));
    await this.#start(task, plan);
    return id;
  }

  /** A run's first record names its task. */
  async #ownerOf(run: string): Promise<string | undefined> {
    const records = this.#ledger.tail({ run });
    const first = await unlessMissing(records.next());
    await records.return(undefined);
    return first?.done === false ? first.value.taskId : undefined;
  }

  async #start(task: TaskView, { runId, sessionId = runId, sourceInstanceId }: RunPlan): Promise<void> {
    const agent = this.destination.agent ?? task.assignee ?? 'ingest';
    const run = { id: runId, agent, controllerId: 'runledger-ingest', sessionId, sourceInstanceId, heartbeatMs: 0 };
    try {
      await this.#ledger.startRun(task.id, run);
    } catch (error) {
      if (!refusedWith(error, needsReopening)) throw error;
      // The input itself shows that this run followed the one before. Any other status is not ours to overrule.
      if (!this.#visited.has(task.id)) {
        const reopen = this.connection.suggest('task edit', [task.id], { status: 'todo' });
        throw new Failure(error.code, `Task ${task.id} is not owed run ${runId}. To add it, first run \`${reopen}\`.`);
      }
      await this.#ledger.editTask(task.id, { status: 'todo' });
      await this.#ledger.startRun(task.id, run);
    }
  }
}

/** The server counts from the start of a request, and the user from the start of the file. */
function located(error: unknown, places: Place[], runId: string, committed: number): unknown {
  if (!(error instanceof RunledgerError) || error.problem.index === undefined) return error;
  const { index, ...problem } = error.problem;
  const place = places[index] ?? {};
  const expected = problem.expectedSourceSeq === undefined ? '' : ` (expectedSourceSeq: ${problem.expectedSourceSeq})`;
  const outcome = `Run ${runId} gained ${counted(committed, 'event')}. Correct the file, and ingest it again.`;
  const detail = `${describePlace(place)}${expected}: ${problem.detail} ${outcome}`;
  return new Failure(problem.code, detail, { ...problem, ...place, runId, committed });
}
