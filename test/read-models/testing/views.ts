import { afterEach, beforeAll, afterAll, expect } from '@jest/globals';
import { createTask, Ledger, Rejection, taskStream, type Clock } from '@runledger/ledger';
import { chainRecord, MemoryLog, type Log } from '@runledger/log';
import { createPool, migrate } from '@runledger/postgres';
import { listTasks, projections, ReadModels } from '@runledger/projections';
import type pg from 'pg';
import { eventually } from '../../support/api.js';
import { createDatabase } from '../../support/postgres.js';

export const tenant = 'default';
export const person = { tenant, author: { kind: 'person', id: 'tester' } } as const;

export function must<Value>(answer: Value | Rejection): Value {
  if (answer instanceof Rejection) throw new Error(answer.detail);
  return answer;
}

/** Read models in this process, on a log in memory. The tests of a file share a database, which each new log clears. */
export function inProcess() {
  let pool: pg.Pool;
  const open: ReadModels[] = [];
  beforeAll(async () => {
    pool = createPool({ connectionString: await createDatabase() }, () => {});
    // A log in PostgreSQL would have made the schema.
    await migrate(pool, 'tests', []);
  });
  afterEach(() => Promise.all(open.splice(0).map((views) => views.close())));
  afterAll(() => pool.end());

  return async ({
    log = new MemoryLog(),
    clock,
    tables = projections,
  }: { log?: Log; clock?: Clock; tables?: typeof projections } = {}) => {
    const ledger = await Ledger.open(log, { clock });
    const views = new ReadModels(pool, ledger, tables);
    const errors: unknown[] = [];
    open.push(views);
    views.start((error) => errors.push(error));
    const built = () =>
      eventually(async () => expect((await views.status()).items.filter(({ rebuild }) => rebuild)).toEqual([]));
    await built();
    return {
      pool,
      log,
      ledger,
      views,
      errors,
      built,
      rebuild: (name?: string) => views.rebuild(name).then(must).then(built),
      create: async (id: string, fields = {}) => must(await createTask(ledger, person, { id, title: id, ...fields })),
      list: async (query = {}) => must(await listTasks(views, tenant, { limit: 1000, ...query })),
      select: async (text: string) => must(await views.read((query) => query(text, []))),
      rows: async () => must(await views.read(() => allRows(pool))),
    };
  };
}

/** Every live row, in a fixed order. A timer's tick is left out, since it says when the row was written. */
export async function allRows(pool: pg.Pool): Promise<Record<string, unknown[]>> {
  const { rows: tables } = await pool.query(
    `SELECT tablename AS name FROM pg_tables WHERE tablename ~ '^view_.*_v[0-9]+(_totals)?$'`,
  );
  const read = async ({ name }) => {
    const { rows } = await pool.query(
      `SELECT to_jsonb(t) - 'tick_at' - 'ticks' AS row FROM runledger.${name} t ORDER BY 1`,
    );
    return [name, rows.map(({ row }) => row).filter((row) => row.row_count !== 0)];
  };
  return Object.fromEntries(await Promise.all(tables.map(read)));
}

/** Appends to a task's stream without asking the rules. Resolves to the record's revision. */
export async function appendRaw(log: Log, taskId: string, type: string, data: object): Promise<number> {
  const stream = taskStream(tenant, taskId);
  const { head } = await log.load(stream, 0);
  const place = { stream, tenant, revision: head.revision + 1, recordedAt: head.recordedAt };
  const header = { ...place, type, author: person.author, masker: 1, extractor: 1 };
  const { outcome } = await log.append(stream, head.revision, [chainRecord(head.hash, header, { ...data }, null)]);
  if (outcome !== 'committed') throw new Error(`${stream} has moved on.`);
  return place.revision;
}
