import type pg from 'pg';
import type { LoadedStream } from '../log.js';
import { bigintArray, textArray } from './binary-array.js';
import { GroupQueue } from './group-queue.js';
import { query, statement } from './query.js';
import { outlineColumns, type OutlineRow, toOutline } from './rows.js';

const bounds = { group: { count: 256, bytes: Infinity }, queue: { count: 100_000, bytes: Infinity } };
const oneLoad = { count: 1, bytes: 0 };

const load = statement(
  'load',
  `SELECT request, ${outlineColumns}, encode(hash, 'hex') AS hash FROM runledger.load($1, $2)`,
);

interface Load {
  stream: string;
  afterRevision: number;
}

interface LoadRow extends OutlineRow {
  request: number;
  hash: string | null;
}

/** Loads that arrive during a query share the next one. */
export class GroupLoad {
  private readonly queue: GroupQueue<Load, LoadRow[][]>;

  constructor(pool: pg.Pool) {
    this.queue = new GroupQueue((loads) => fetchRows(pool, loads), bounds);
  }

  /** Rows are decoded here, so that a record in an unknown format fails its own load alone. */
  async load(request: Load): Promise<LoadedStream> {
    const { result, index } = await this.queue.submit(request, oneLoad);
    const loaded: LoadedStream = { head: null, records: [] };
    for (const row of result[index] ?? []) {
      const outline = toOutline(row);
      const { revision, recordedAt } = outline.header;
      if (row.hash === null) loaded.records.push(outline);
      else loaded.head = { revision, hash: row.hash, recordedAt };
    }
    return loaded;
  }
}

async function fetchRows(pool: pg.Pool, loads: Load[]): Promise<LoadRow[][]> {
  const rows = await query<LoadRow>(pool, load, [
    textArray(loads.map(({ stream }) => stream)),
    bigintArray(loads.map(({ afterRevision }) => afterRevision)),
  ]);
  const rowsOfLoads = loads.map((): LoadRow[] => []);
  for (const row of rows) rowsOfLoads[row.request - 1]?.push(row);
  return rowsOfLoads;
}
