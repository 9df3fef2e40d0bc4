import { describeFaults } from '@runledger/ledger';
import pg from 'pg';
import { z } from 'zod';
import { laterAdditions, tables, type Row, type Table, type TableName } from './tables.js';

/** Something is wrong with Paperclip's database or the way to it. The message never holds the URL or its password. */
export class SourceError extends Error {
  override readonly name = 'SourceError';

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const byAge = 'ORDER BY created_at, id';

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
// In the settings below, a time reads "2027-01-31 09:30:00.123456+00", with as few decimals as it needs.
types.setTypeParser(pg.types.builtins.TIMESTAMPTZ, (text) => {
  return `${text.slice(0, 10)}T${text.slice(11, 19)}.${text.slice(20, -3).padEnd(3, '0').slice(0, 3)}Z`;
});

// With row security off, a policy that would hide rows is an error instead.
const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL row_security = off; SET LOCAL jit = off;
  SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`;

const listColumns = `SELECT name, array_agg(attname::text) AS columns FROM unnest($1::text[]) AS name
  JOIN pg_attribute ON attrelid = to_regclass(name) AND attnum > 0 AND NOT attisdropped GROUP BY name`;

/** Paperclip's database as it stood at one moment, read over one connection that can write nothing. */
export class Source {
  /** The tables and columns that this schema lacks. What they would have shown is unknown. */
  readonly lacks: string[] = [];
  takenAt = '';
  private readonly columns = new Map<string, Set<string>>();
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(private readonly client: pg.Client) {}

  static async open(url: string): Promise<Source> {
    const source = new Source(clientFor(url));
    try {
      await source.client.connect().catch((error: unknown) => {
        throw source.failure('source_unreachable', "Could not connect to Paperclip's database", error);
      });
      await source.query({ text: begin });
      await source.probe();
      return source;
    } catch (error) {
      await source.close();
      throw error;
    }
  }

  has(table: TableName, column?: string): boolean {
    const columns = this.columns.get(tables[table].name);
    return columns !== undefined && (column === undefined || columns.has(column));
  }

  /** The column for use in a statement, or a null in its place. */
  column(table: TableName, name: string): string {
    return this.has(table, name) ? `"${name}"` : 'NULL';
  }

  /** `rest` is what follows the table's name. A table that the schema lacks has no rows. */
  async rows<Name extends TableName>(name: Name, rest = '', values: unknown[] = []): Promise<Row<Name>[]> {
    if (!this.has(name)) return [];
    const { name: table, row, parts }: Table = tables[name];
    const select = Object.keys(row.shape).map((key) => {
      const [column, member] = parts?.[key] ?? [key];
      const part = member !== undefined && this.has(name, column) ? `->'${member}'` : '';
      return `${this.column(name, column)}${part} AS "${key}"`;
    });
    const rows = await this.query({ text: `SELECT ${select.join(', ')} FROM ${table} ${rest}`, values });
    return rows.map((found) => {
      const { data, error } = row.safeParse(found);
      if (error) throw unsupported(`a row of ${table} has an unexpected form (${describeFaults(error)})`);
      // The compiler cannot follow a table's name to its schema.
      return data as Row<Name>;
    });
  }

  /** Statements take turns, because the one snapshot lives on one connection. */
  query<Found extends pg.QueryResultRow>(statement: pg.QueryConfig<unknown[]>): Promise<Found[]> {
    const ask = async (): Promise<Found[]> => {
      const { rows } = await this.client.query<Found>(statement).catch((error: unknown) => {
        throw this.failure('source_failed', "Could not read Paperclip's database", error);
      });
      return rows;
    };
    // After a failure the transaction is lost, so every later statement fails with the first cause.
    const answer = this.turn.then(ask);
    this.turn = answer;
    return answer;
  }

  close(): Promise<void> {
    return this.client.end();
  }

  private async probe(): Promise<void> {
    const all: Table[] = Object.values(tables);
    const values = [all.map(({ name }) => name)];
    for (const { name, columns } of await this.query<{ name: string; columns: string[] }>({
      text: listColumns,
      values,
    }))
      this.columns.set(name, new Set(columns));
    const missing = all.flatMap((table) => missingFrom(table, this.columns.get(table.name)));
    const needed = missing.filter(({ isNeeded }) => isNeeded).map(({ name }) => name);
    if (!this.has('issues') && !this.has('runs'))
      throw new SourceError('source_not_paperclip', "The database has none of Paperclip's tables. Check its name.");
    if (needed.length > 0) throw unsupported(`it lacks ${needed.join(', ')}`);
    this.lacks.push(...new Set(missing.map(({ name }) => name).filter((name) => !laterAdditions.has(name))));
    const [moment] = await this.query<{ now: string }>({ text: 'SELECT now()' });
    this.takenAt = moment?.now ?? '';
  }

  private failure(code: string, what: string, error: unknown): SourceError {
    const { message = '', code: state }: { message?: string; code?: string } = error instanceof Error ? error : {};
    const { password } = this.client;
    const cause = message || (state ?? 'no cause was given');
    const advice = state === '42501' ? " The role needs SELECT on Paperclip's tables." : '';
    return new SourceError(code, `${what}: ${password ? cause.replaceAll(password, '[REDACTED]') : cause}.${advice}`);
  }
}

/** The driver's own complaint about a URL carries the URL. */
function clientFor(url: string): pg.Client {
  const invalid = new SourceError(
    'source_url_invalid',
    'The URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the password percent-encoded.',
  );
  // A raw "/", "?" or "#" ends the address early, and part of the password would then be quoted as a host or a name.
  if (!/^postgres(ql)?:\/\/[^/?#]*(\/[^@?#]*)?(\?[^@#]*)?$/.test(url)) throw invalid;
  try {
    const settings = {
      fallback_application_name: 'runledger import',
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
    };
    // A connection that is lost while idle fails the next statement. Unheard, its event would end the process.
    return new pg.Client({ connectionString: url, types, ...settings }).on('error', () => undefined);
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? error : invalid;
  }
}

function missingFrom(table: Table, columns: Set<string> | undefined): { name: string; isNeeded: boolean }[] {
  if (!columns) return [{ name: table.name, isNeeded: table.optional !== true }];
  return Object.entries(table.row.shape).flatMap(([key, schema]) => {
    const column = table.parts?.[key]?.[0] ?? key;
    return columns.has(column) ? [] : [{ name: `${table.name}.${column}`, isNeeded: !z.validate(schema, null) }];
  });
}

const unsupported = (fault: string): SourceError =>
  new SourceError(
    'source_schema_unsupported',
    `This version of Paperclip's schema cannot be imported: ${fault}. The import is checked against Paperclip 2026.916.1.`,
  );
