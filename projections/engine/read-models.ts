import { refusedBy, Rejection, taskStream, type Answer, type Ledger } from '@runledger/ledger';
import type { Position, RecordOutline } from '@runledger/log';
import { holdJob } from '@runledger/postgres';
import type { ParkedTask, ReadModelStatus } from '@runledger/protocol';
import type pg from 'pg';
import { readRequests, readState, requestsTable, type State } from './catalog.js';
import { Changes, channel, requestLeft, stateChanged } from './changes.js';
import { follow } from './follower.js';
import { parked, type Projection, type Table, type TaskKey } from './projection.js';
import { describe } from './status.js';
import { isMissingTable, tableOf } from './tables.js';
import { fireTimers } from './ticker.js';

const followerWaitMs = 5000;
const replayWaitMs = 20_000;
const parkedListed = 20;

const building = new Rejection(
  503,
  'read_model_building',
  'This list is being built from the log. Ask again shortly; `runledger rebuild --status` shows how far it has come.',
);

export type Query = <Row extends pg.QueryResultRow>(text: string, values: unknown[]) => Promise<Row[]>;

/** One process's hold on the read models. Any number can share a database, and one of them at a time writes. */
export class ReadModels {
  private readonly changes = new Changes();
  private readonly stopping = new AbortController();
  private running: Promise<unknown> | undefined;
  /** A reader waited in vain for the follower to get this far. Until it does, nobody else is kept waiting. */
  private overdue: Position = '';
  private readonly query: Query = async <Row extends pg.QueryResultRow>(text: string, values: unknown[]) =>
    (await this.pool.query<Row>(text, values)).rows;

  constructor(
    private readonly pool: pg.Pool,
    private readonly ledger: Ledger,
    private readonly projections: readonly Projection[],
  ) {}

  /** Follows the log and fires timers, until `close`. */
  start(onError: (error: unknown) => void): void {
    const { pool, ledger, projections, changes } = this;
    const options = { signal: this.stopping.signal, onError };
    this.running ??= Promise.all([
      changes.listen(pool, options.signal),
      holdJob(pool, 'read-models', options, (lease) => follow(ledger, projections, changes, lease)),
      fireTimers(pool, ledger, changes, options),
    ]);
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  /** Reads the live tables once they show every write that was acknowledged before the call, or a short wait is over. */
  async read<Value>(ask: (query: Query) => Promise<Value>): Promise<Answer<Value>> {
    const last = await this.ledger.log.lastPosition();
    const signal = AbortSignal.timeout(followerWaitMs);
    const hasArrived = async (): Promise<boolean> => {
      const state = await this.state();
      if (!state) return false;
      if (state.position >= last) return true;
      const waiting = await this.firstUnread(state);
      return !waiting || waiting.position > last || waiting.position <= this.overdue;
    };
    if (!(await this.changes.until(stateChanged, signal, hasArrived, Boolean))) this.overdue = last;
    return this.onceBuilt(signal, () => ask(this.query));
  }

  /** Like `read`, and then again whenever the table gains rows, until the answer is final or the signal aborts. */
  watch<Value>(
    table: Table,
    signal: AbortSignal,
    ask: (query: Query) => Promise<Value>,
    isFinal: (value: Value) => boolean,
  ): Promise<Answer<Value>> {
    return this.changes.until(
      table.name,
      signal,
      () => this.read(ask),
      (answer) => answer instanceof Rejection || isFinal(answer),
    );
  }

  /** The first few parked tasks of each projection, and how many it has. */
  async parked(tenant?: string, taskId?: string): Promise<(ParkedTask & { total: number })[]> {
    return this.query<ParkedTask & { total: number }>(
      `SELECT tenant, task_id AS "taskId", projection, revision::float8, error, total::integer FROM (
         SELECT *, count(*) OVER (PARTITION BY projection) AS total,
           row_number() OVER (PARTITION BY projection ORDER BY task_order) AS place
         FROM ${tableOf(parked)} WHERE tenant = coalesce($1, tenant) AND task_id = coalesce($2, task_id)
       ) parked WHERE place <= ${parkedListed} ORDER BY task_order, projection`,
      [tenant, taskId],
    );
  }

  async status(): Promise<ReadModelStatus> {
    const { ledger, pool } = this;
    await ledger.rules.stream.refresh();
    // A request is deleted after its build has begun, so read in this order one of the two always shows.
    const requests = await readRequests(pool).catch(noneIfMissing);
    const state = await this.state();
    const waiting = state && (await this.firstUnread(state));
    return describe(this.projections, {
      rules: ledger.rules.current.id,
      state,
      requests,
      lagMs: waiting ? Math.max(0, Date.parse(ledger.clock()) - Date.parse(waiting.header.recordedAt)) : 0,
      parked: await this.parked().catch(noneIfMissing),
    });
  }

  /** Asks for one projection, or all, to be built again. It joins a build that is under way. */
  async rebuild(projection?: string): Promise<Answer<ReadModelStatus>> {
    const left = await this.leaveRequest(projection ?? null, null);
    return left instanceof Rejection ? left : this.status();
  }

  /** Projects one task again from its first record, and says where it is still parked. */
  async replay(key: TaskKey): Promise<Answer<ParkedTask[]>> {
    const [first] = await this.ledger.log.readOutlines(taskStream(key.tenant, key.taskId), {
      afterRevision: 0,
      limit: 1,
    });
    if (!first) return refusedBy('task_not_found');
    const id = await this.leaveRequest(null, key);
    if (id instanceof Rejection) return id;
    const isDone = async (): Promise<boolean> => (await readRequests(this.pool)).every((request) => request.id !== id);
    if (!(await this.changes.until(stateChanged, AbortSignal.timeout(replayWaitMs), isDone, Boolean))) return building;
    return this.read(async () => (await this.parked(key.tenant, key.taskId)).map(({ total, ...task }) => task));
  }

  private leaveRequest(projection: string | null, key: TaskKey | null): Promise<Answer<string | undefined>> {
    const text = `INSERT INTO ${requestsTable} (projection, tenant, task_id) VALUES ($1, $2, $3)
      RETURNING id, pg_notify('${channel}', '${requestLeft}')`;
    const insert = async () => (await this.query<{ id: string }>(text, [projection, key?.tenant, key?.taskId]))[0]?.id;
    return this.onceBuilt(AbortSignal.timeout(followerWaitMs), insert);
  }

  private onceBuilt<Value>(signal: AbortSignal, ask: () => Promise<Value>): Promise<Answer<Value>> {
    const attempt = (): Promise<Answer<Value>> => ask().catch((error: unknown) => (noneIfMissing(error), building));
    return this.changes.until(stateChanged, signal, attempt, (answer) => answer !== building);
  }

  private async state(): Promise<State | undefined> {
    const state = await readState(this.pool).catch((error: unknown) => noneIfMissing(error)[0]);
    return state?.logId === this.ledger.log.id ? state : undefined;
  }

  private async firstUnread({ position }: State): Promise<RecordOutline | undefined> {
    return (await this.ledger.log.readAllData({ after: position, limit: 1 })).records[0];
  }
}

function noneIfMissing(error: unknown): never[] {
  if (!isMissingTable(error)) throw error;
  return [];
}
