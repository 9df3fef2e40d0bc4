import { engineVersion } from '@runledger/domain';
import type { Log, Position } from '@runledger/log';
import { errorCode } from '@runledger/postgres';
import type pg from 'pg';
import { channel, stateChanged } from './changes.js';
import { parked, type Table } from './projection.js';
import { baseName, createTable, relationsOf, schema, tableOf, type Slot } from './tables.js';

export const stateTable = `${schema}.view_state`;
export const requestsTable = `${schema}.view_requests`;

/** Readers queue behind a swap that waits for its locks, so it soon gives up, and tries again later. */
const swapLockMs = 250;
const QUERY_CANCELED = '57014';

/** A set of tables that were made by one engine under one policy. */
export interface Generation {
  rules: string;
  engine: number;
  /** Each name holds its table's version. */
  tables: string[];
  /** How many tasks have been projected into them. */
  tasks: number;
}

export interface Build extends Generation {
  /** Tasks that began after `through` come from following the log. Earlier ones are scanned, so far up to `after`. */
  after: Position;
  through: Position;
}

/** It is stored by the same statement as the rows that it speaks for. */
export interface State {
  logId: string;
  /** The checkpoint: every record through here is in the rows. */
  position: Position;
  live: Generation | null;
  next: Build | null;
}

/** A wish for a rebuild, or with a task for its replay. Any process can leave one for the follower. */
export interface Request {
  id: string;
  projection: string | null;
  tenant: string | null;
  taskId: string | null;
}

type Database = Pick<pg.Pool, 'query'> | pg.PoolClient;

export const readState = async (database: Database): Promise<State | undefined> =>
  (await database.query<{ state: State }>(`SELECT state FROM ${stateTable}`)).rows[0]?.state;

export const readRequests = async (database: Database): Promise<Request[]> =>
  (await database.query<Request>(`SELECT id, projection, tenant, task_id AS "taskId" FROM ${requestsTable}`)).rows;

/** Which tables exist and what they hold. Only the follower has one, and an error ends them both. */
export class Catalog {
  private constructor(
    private readonly client: pg.PoolClient,
    readonly known: readonly Table[],
    public state: State,
  ) {}

  /** Keeps what this program can go on with, and drops the rest. */
  static async open(client: pg.PoolClient, log: Log, known: readonly Table[]): Promise<Catalog> {
    await client.query(`
      CREATE TABLE IF NOT EXISTS ${stateTable} (state json NOT NULL);
      CREATE TABLE IF NOT EXISTS ${requestsTable} (id bigserial, projection text, tenant text, task_id text)`);
    const stored = await readState(client);
    const position = await log.lastPosition();
    const isOfThisLog = stored?.logId === log.id && stored.position <= position;
    const catalog = new Catalog(
      client,
      known,
      isOfThisLog ? stored : { logId: log.id, position, live: null, next: null },
    );

    const { live, next } = catalog.state;
    const [liveTables, nextTables] = [await catalog.intact('live'), await catalog.intact('next')];
    const resumes = next?.engine === engineVersion && nextTables.length === next.tables.length;
    await catalog.change({ live: live && { ...live, tables: liveTables }, next: resumes ? next : null });
    return catalog;
  }

  tables(slot: Slot): Table[] {
    return this.known.filter((table) => this.state[slot]?.tables.includes(baseName(table)));
  }

  /** False if someone has dropped a table. */
  async isWhole(): Promise<boolean> {
    const { live, next } = this.state;
    const found = (await this.intact('live')).length + (await this.intact('next')).length;
    return found === (live?.tables.length ?? 0) + (next?.tables.length ?? 0) && !!(await readState(this.client));
  }

  async begin(rules: string, tables: readonly Table[]): Promise<void> {
    await this.change({ next: null });
    const build = { rules, engine: engineVersion, tables: tables.map(baseName), tasks: 0 };
    await this.change({ next: { ...build, after: '', through: this.state.position } }, tables.map(createTable));
  }

  cancel(): Promise<void> {
    return this.change({ next: null });
  }

  /** Makes the next tables the live ones, all at once. False if a reader was in the way. */
  async swap({ rules, engine, tasks }: Build): Promise<boolean> {
    const built = this.tables('next');
    const replaced = this.tables('live').filter((table) => built.includes(table));
    const kept = this.tables('live').filter((table) => !built.includes(table));
    const renames = built.flatMap((table) => relationsOf(table, 'next'));
    const doomed = replaced.flatMap((table) => relationsOf(table, 'live'));
    const keptNames = kept.map(({ name }) => this.client.escapeLiteral(name));
    const statements = [
      `SET LOCAL statement_timeout = ${swapLockMs}`,
      `LOCK TABLE ${[...doomed, ...renames].join()}`,
      'SET LOCAL statement_timeout = 0',
      ...keptNames.map(
        (name) => `INSERT INTO ${tableOf(parked, 'next')} SELECT * FROM ${tableOf(parked)} WHERE projection = ${name}`,
      ),
      ...doomed.map((name) => `DROP TABLE ${name}`),
      ...renames.map(
        (name) => `ALTER TABLE ${name} RENAME TO ${name.slice(schema.length + 1).replace(/_next(_totals)?$/, '$1')}`,
      ),
    ];
    try {
      await this.change(
        { live: { rules, engine, tasks, tables: [...kept, ...built].map(baseName) }, next: null },
        statements,
      );
      return true;
    } catch (error) {
      if (errorCode(error) !== QUERY_CANCELED) throw error;
      await this.client.query('ROLLBACK');
      return false;
    }
  }

  /** One transaction: the statements, the new state, and the end of every table that the state does not name. */
  private async change(change: Partial<State>, statements: readonly string[] = []): Promise<void> {
    const state = { ...this.state, ...change };
    await this.client.query(['BEGIN', ...statements].join(';'));
    this.state = state;
    const wanted = new Set(
      (['live', 'next'] as const).flatMap((slot) => this.tables(slot).flatMap((table) => relationsOf(table, slot))),
    );
    const strays = [...(await this.existing())].filter((name) => !wanted.has(name));
    await this.client.query(`
      ${strays.map((name) => `DROP TABLE ${name};`).join('')}
      DELETE FROM ${stateTable}; INSERT INTO ${stateTable} VALUES (${this.client.escapeLiteral(JSON.stringify(state))});
      NOTIFY ${channel}, '${[stateChanged, ...this.known.map(({ name }) => name)].join()}';
      COMMIT`);
  }

  private async intact(slot: Slot): Promise<string[]> {
    const existing = await this.existing();
    return this.tables(slot)
      .filter((table) => relationsOf(table, slot).every((name) => existing.has(name)))
      .map(baseName);
  }

  private async existing(): Promise<Set<string>> {
    const { rows } = await this.client.query<{ name: string }>(
      String.raw`SELECT '${schema}.' || relname AS name FROM pg_class
       WHERE relname ~ '^view_\w+_v\d+(_next)?(_totals)?$' AND relkind = 'r' AND relnamespace = '${schema}'::regnamespace`,
    );
    return new Set(rows.map(({ name }) => name));
  }
}
