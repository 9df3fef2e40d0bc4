import type { Rules } from '@runledger/domain';
import type { Log } from '@runledger/log';
import { timeAfter, type Clock } from '../clock.js';
import { Rejection, type Answer } from '../rejection.js';
import type { ContextReader } from './context-reader.js';
import { emptySnapshot, revisionOf, taskStream, type Snapshot } from './snapshot.js';
import type { TaskReader } from './task-reader.js';
import { Transaction } from './transaction.js';

const maxConflicts = 200;
const maxWaitersPerTask = 1000;
const nobody = Promise.resolve();

const busy = new Rejection(
  429,
  'task_busy',
  'Too many requests are writing to this task at once. Send it again shortly.',
);

type Work<Value> = (transaction: Transaction) => Promise<Answer<Value>>;

/** The one write path: load, decide, append at the expected revision, and on a conflict do it all again. */
export class TaskWriter {
  private readonly queues = new Map<string, { last: Promise<unknown>; waiters: number }>();

  constructor(
    private readonly log: Log,
    private readonly clock: Clock,
    private readonly reader: TaskReader,
    private readonly contexts: ContextReader,
    private readonly rules: () => Rules,
  ) {}

  /**
   * `work` may run several times, and must change nothing but its transaction. It resolves after the commit. A task that
   * is `likelyNew` is not loaded first: if it does exist, the append conflicts.
   */
  async transact<Value>(
    tenant: string,
    taskId: string,
    work: Work<Value>,
    { likelyNew = false } = {},
  ): Promise<Answer<Value>> {
    const stream = taskStream(tenant, taskId);
    const queue = this.queues.get(stream) ?? { last: nobody, waiters: 0 };
    if (queue.waiters >= maxWaitersPerTask) return busy;
    this.queues.set(stream, queue);

    // Taking turns is only a saving: within one process, two writers to a task would just conflict.
    const attempt = (): Promise<Answer<Value>> =>
      this.commit(
        tenant,
        taskId,
        this.reader.cached(stream) ?? (likelyNew ? emptySnapshot(tenant, taskId) : undefined),
        work,
      );
    const turn = queue.waiters++ === 0 ? attempt() : queue.last.then(attempt, attempt);
    queue.last = turn;
    try {
      return await turn;
    } finally {
      if (--queue.waiters === 0) {
        // A Map's outgrown tables keep their entries until a full collection, and the answer would stay with them.
        queue.last = nobody;
        this.queues.delete(stream);
      }
    }
  }

  private async commit<Value>(
    tenant: string,
    taskId: string,
    guess: Snapshot | undefined,
    work: Work<Value>,
  ): Promise<Answer<Value>> {
    let snapshot = guess ?? (await this.reader.read(tenant, taskId));
    let verified = guess === undefined;

    for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
      const transaction = this.begin(snapshot);
      const answer = await work(transaction);
      const writes =
        transaction.records.length > 0 && (transaction.refusalIsRecorded || !(answer instanceof Rejection));
      if (writes) {
        const { outcome } = await this.log.append(snapshot.stream, revisionOf(snapshot), transaction.records);
        if (outcome === 'committed') {
          this.reader.remember(transaction.result());
          return answer;
        }
      } else if (verified) {
        return answer;
      }
      // No append vouches for an answer that writes nothing, so one from a guess is checked against the head.
      const current = await this.reader.read(tenant, taskId);
      if (!writes && revisionOf(current) === revisionOf(snapshot)) return answer;
      snapshot = current;
      verified = true;
    }
    return busy;
  }

  private begin(snapshot: Snapshot): Transaction {
    return new Transaction(
      snapshot,
      this.rules(),
      timeAfter(this.clock, snapshot.head),
      this.log.id,
      (task, base, command) => this.contexts.read(snapshot.tenant, task, base, command),
    );
  }
}
