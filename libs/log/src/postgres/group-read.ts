import type pg from 'pg';
import { checkRevision, checkStream } from '../guards.js';
import type { StoredRecord } from '../record.js';
import { bigintArray, textArray } from './binary-array.js';
import { GroupQueue } from './group-queue.js';
import { query, statement } from './query.js';
import { storedColumns, type StoredRow, toStored } from './rows.js';

const bounds = { group: { count: 64, bytes: Infinity }, queue: { count: 100_000, bytes: Infinity } };
const oneRead = { count: 1, bytes: 0 };

const read = statement(
  'oneOfEach',
  `SELECT request::integer, ${storedColumns}
   FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY asked (name, wanted, request),
     runledger.read_revisions(name, ARRAY[wanted])`,
);

/** Reads of one record that arrive during a query share the next one, as when many tasks' titles are wanted. */
export class GroupRead {
  private readonly queue: GroupQueue<{ stream: string; revision: number }, (StoredRow & { request: number })[]>;

  constructor(pool: pg.Pool) {
    this.queue = new GroupQueue(
      (reads) =>
        query(pool, read, [
          textArray(reads.map(({ stream }) => stream)),
          bigintArray(reads.map(({ revision }) => revision)),
        ]),
      bounds,
    );
  }

  /** Empty if there is no such record. */
  async read(stream: string, revision: number): Promise<StoredRecord[]> {
    checkStream(stream);
    checkRevision(revision);
    const { result, index } = await this.queue.submit({ stream, revision }, oneRead);
    return result.filter(({ request }) => request === index + 1).map(toStored);
  }
}
