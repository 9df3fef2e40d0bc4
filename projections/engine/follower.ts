import { engineVersion, exists, type Time } from '@runledger/domain';
import { eachTask, parseTaskStream, type Ledger } from '@runledger/ledger';
import { parseStreamName, type RecordOutline } from '@runledger/log';
import { rest, type Lease } from '@runledger/postgres';
import { Catalog, readRequests, requestsTable, type Build, type State } from './catalog.js';
import { requestLeft, stateChanged, channel, type Changes } from './changes.js';
import { fold, Folds, type Fold } from './folds.js';
import { Neighbours } from './neighbours.js';
import { project, type Target } from './project.js';
import { bookkeeping, links, timers, type Link, type Projection, type Table, type TaskKey } from './projection.js';
import { tableOf, type Slot } from './tables.js';
import { commit } from './write.js';

const recordsPerStep = 2000;
const tasksPerStep = 500;
/** What gathers during a rest shares one step. A slow step means a busy process, so it earns a longer rest. */
const restAfter = (stepMs: number): number => Math.min(200, 25 + 8 * stepMs);
const reviewIntervalMs = 1000;

// Losing the last commits in a crash loses their checkpoint with them, so nothing need wait for the disk. A table
// that is filling has no statistics yet, and a plan that scanned it at every step would take quadratic time.
const sessionSettings = 'SET synchronous_commit = off; SET enable_seqscan = off; SET jit = off';

/** Keeps the tables in step with the log and the clock, and builds their successors. One process runs it at a time. */
export async function follow(
  ledger: Ledger,
  projections: readonly Projection[],
  changes: Changes,
  lease: Lease,
): Promise<void> {
  await lease.client.query(sessionSettings);
  const catalog = await Catalog.open(lease.client, ledger.log, [...projections, ...bookkeeping]);
  await new Follower(ledger, projections, changes, lease, catalog).run();
}

class Follower {
  private readonly folds: Folds;
  private scan: ReturnType<typeof eachTask> | undefined;
  /** The streams projected since the scan last asked for a page. It reads ahead, so its copy of them may be older. */
  private readonly overtaken = new Set<string>();
  /** Nothing wakes earlier than this. */
  private wakeAt: Time | undefined = '';
  private reviewAtMs = 0;
  private swapAtMs = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly projections: readonly Projection[],
    private readonly changes: Changes,
    private readonly lease: Lease,
    private readonly catalog: Catalog,
  ) {
    this.folds = new Folds(ledger.log);
  }

  async run(): Promise<void> {
    const { catalog, changes } = this;
    for (let requests = -1; !this.lease.signal.aborted;) {
      const startedAtMs = performance.now();
      if (startedAtMs >= this.reviewAtMs || requests < changes.count(requestLeft)) {
        requests = changes.count(requestLeft);
        this.reviewAtMs = startedAtMs + reviewIntervalMs;
        // The next turn begins by finding out what is left.
        if (!(await catalog.isWhole())) return;
        await this.review();
      }
      const isCurrent = await this.step();
      const { next } = catalog.state;
      if (next && next.after < next.through) await this.scanPage(next);
      else if (next && isCurrent && startedAtMs >= this.swapAtMs) await this.swap(next);
      else if (isCurrent) await this.idle(startedAtMs, requests);
    }
  }

  /** Takes up requests, and begins whichever build they, the rules in force and this program call for. */
  private async review(): Promise<void> {
    const { catalog, ledger, lease } = this;
    const requests = await readRequests(lease.client);
    await ledger.rules.stream.refresh();
    const { id: rules } = ledger.rules.current;
    const { live, next } = catalog.state;
    const isStale =
      live?.rules !== rules || live.engine !== engineVersion || catalog.tables('live').length < catalog.known.length;
    const isWanted = (table: Table): boolean =>
      isStale ||
      (next?.rules === rules && catalog.tables('next').includes(table)) ||
      requests.some(({ taskId, projection }) => taskId === null && (projection ?? table.name) === table.name);
    const wanted = this.projections.filter(isWanted);

    if (wanted.length === 0) {
      if (next) await catalog.cancel();
      this.scan = undefined;
    } else if (next?.rules !== rules || wanted.some((table) => !catalog.tables('next').includes(table))) {
      await catalog.begin(rules, [...wanted, ...bookkeeping]);
      this.scan = undefined;
    }
    if (requests.length === 0) return;
    const replays = requests.flatMap(({ tenant, taskId }) =>
      tenant === null || taskId === null ? [] : [{ tenant, taskId }],
    );
    for (const key of replays) this.folds.forget(key);
    await this.refresh(replays, new Neighbours(ledger, this.folds), catalog.state);
    await lease.client.query(
      `WITH done AS (DELETE FROM ${requestsTable} WHERE id = ANY($1)) SELECT pg_notify('${channel}', '${stateChanged}')`,
      [requests.map(({ id }) => id)],
    );
  }

  /** Projects the tasks that new records, their neighbours' records or the clock have changed. True if that was all. */
  private async step(): Promise<boolean> {
    const { catalog, ledger } = this;
    const { position: after, live, next } = catalog.state;
    const { records, position, atEnd } = await ledger.log.readAllData({ after, limit: recordsPerStep });
    const woken = await this.woken();
    if (records.length + woken.length === 0) {
      // Plain output moves the checkpoint in memory only.
      catalog.state = { ...catalog.state, position };
      return atEnd;
    }

    const streams = [...new Set(records.map(({ header }) => header.stream))];
    if (streams.includes(ledger.rules.stream.name)) this.reviewAtMs = 0;
    const neighbours = new Neighbours(ledger, this.folds);
    const touched = streams.flatMap((stream) => parseTaskStream(stream) ?? []);
    const linked = await this.linked(await outlooks(streams, neighbours));
    // While more neighbours are left to bring up to date, the checkpoint stays, and the next step finds them again.
    const isWhole = linked.length < tasksPerStep;
    const created = records.filter(beginsTask).length;
    const moved = {
      position,
      live: live && { ...live, tasks: live.tasks + created },
      next: next && { ...next, tasks: next.tasks + created },
    };
    await this.refresh([...touched, ...linked, ...woken], neighbours, { ...catalog.state, ...(isWhole && moved) });
    return atEnd && isWhole && woken.length < tasksPerStep;
  }

  private async woken(): Promise<TaskKey[]> {
    const now = this.ledger.clock();
    if (this.wakeAt === undefined || this.wakeAt > now) return [];
    const rows = await this.fromEach<{ at: Date }>(
      timers,
      (table) => `SELECT tenant, task_id, wake_at AS at FROM ${table} WHERE wake_at IS NOT NULL ORDER BY wake_at`,
    );
    const timed = rows.map((row) => ({ ...row, at: row.at.toISOString() }));
    this.wakeAt = timed.map(({ at }) => at).sort()[0];
    return timed.filter(({ at }) => at <= now);
  }

  /** The tasks whose rows rest on something that no longer looks as it did. */
  private async linked(now: readonly Link[]): Promise<TaskKey[]> {
    if (now.length === 0) return [];
    const stale = (table: string, order: string): string =>
      `(SELECT tenant, task_id FROM ${table} WHERE topic = now.topic AND seen ${order} now.seen LIMIT ${tasksPerStep})`;
    return this.fromEach(
      links,
      (table) => `SELECT stale.* FROM json_to_recordset($1) now (topic text, seen text),
        LATERAL (${stale(table, '<')} UNION ALL ${stale(table, '>')}) stale`,
      [JSON.stringify(now)],
    );
  }

  /** The first tasks that a query finds in the live copy of a table, and in the next one. */
  private async fromEach<More>(
    table: Table,
    query: (name: string) => string,
    values: unknown[] = [],
  ): Promise<(TaskKey & More)[]> {
    const found = [];
    for (const { slot } of this.targets().filter(({ tables }) => tables.includes(table))) {
      const text = `SELECT *, task_id AS "taskId" FROM (${query(tableOf(table, slot))} LIMIT ${tasksPerStep}) tasks`;
      found.push(...(await this.lease.client.query<TaskKey & More>(text, values)).rows);
    }
    return found;
  }

  private async refresh(keys: readonly TaskKey[], neighbours: Neighbours, state: State): Promise<void> {
    const folds = [...new Set(await Promise.all(keys.map((key) => neighbours.fold(key))))];
    if (this.scan) for (const { snapshot } of folds) this.overtaken.add(snapshot.stream);
    await this.store(folds, this.targets(), neighbours, state);
  }

  private async scanPage(build: Build): Promise<void> {
    if (!this.scan) this.overtaken.clear();
    this.scan ??= eachTask(this.ledger, { after: build.after });
    const page = await this.scan.next();
    const { tasks = [], position = build.through, atEnd = true } = page.done ? {} : page.value;
    const earlier = tasks.map((task) => fold(task, task.loaded)).filter(({ order }) => order <= build.through);
    const folds = earlier.filter(({ snapshot }) => !this.overtaken.has(snapshot.stream));
    this.overtaken.clear();
    const next = { ...build, after: atEnd ? build.through : position, tasks: build.tasks + earlier.length };
    await this.store(folds, this.targets(['next']), new Neighbours(this.ledger, this.folds, folds), {
      ...this.catalog.state,
      next,
    });
  }

  private async store(
    folds: readonly Fold[],
    targets: readonly Target[],
    neighbours: Neighbours,
    state: State,
  ): Promise<void> {
    const tasks = folds.filter(({ snapshot, failure }) => failure !== undefined || exists(snapshot.task));
    await this.folds.addTitles(tasks);
    const batch = (await Promise.all(tasks.map((task) => project(task, targets, neighbours)))).flat();
    await neighbours.checkReads();
    await commit(this.lease.client, batch, state);
    this.catalog.state = state;
    this.wakeAt = [this.wakeAt, ...batch.map(({ wakeAt }) => wakeAt)].filter((time) => time != null).sort()[0];
  }

  private async swap(build: Build): Promise<void> {
    this.scan = undefined;
    if (await this.catalog.swap(build)) this.folds.clear();
    else this.swapAtMs = performance.now() + reviewIntervalMs;
  }

  private async idle(stepStartedAtMs: number, requests: number): Promise<void> {
    const { changes, ledger, lease } = this;
    await rest(restAfter(performance.now() - stepStartedAtMs), lease.signal);
    const untilWakeMs = this.wakeAt === undefined ? Infinity : Date.parse(this.wakeAt) - Date.parse(ledger.clock());
    const woke = new AbortController();
    const stop = (): void => woke.abort();
    lease.signal.addEventListener('abort', stop);
    await Promise.race([
      ledger.log.waitForRecords(this.catalog.state.position, woke.signal),
      changes.after(requestLeft, requests, woke.signal, Math.min(untilWakeMs, this.reviewAtMs - performance.now())),
    ]).finally(() => {
      lease.signal.removeEventListener('abort', stop);
      stop();
    });
  }

  private targets(slots: readonly Slot[] = ['live', 'next']): Target[] {
    return slots.flatMap((slot) => {
      const rules = this.ledger.rules.history.find(({ id }) => id === this.catalog.state[slot]?.rules);
      const tables = this.catalog.tables(slot);
      return rules
        ? [{ slot, rules, tables, projections: this.projections.filter((table) => tables.includes(table)) }]
        : [];
    });
  }
}

const beginsTask = ({ header }: RecordOutline): boolean => header.revision === 1 && !!parseTaskStream(header.stream);

/** How the tasks and workspaces among the streams now look to others. A task too broken to say is left as it was seen. */
async function outlooks(streams: readonly string[], neighbours: Neighbours): Promise<Link[]> {
  const outlook = async (stream: string): Promise<Link[]> => {
    const key = parseTaskStream(stream);
    if (key) return neighbours.outlook(await neighbours.fold(key));
    const {
      kind,
      ids: [tenant = '', workspace = ''],
    } = parseStreamName(stream);
    return kind === 'workspace' ? [await neighbours.holder(tenant, workspace)] : [];
  };
  const all = await Promise.all(streams.map((stream) => outlook(stream).catch(() => [])));
  return [...new Map(all.flat().map((link) => [link.topic, link])).values()];
}
