import type pg from 'pg';
import { type ChainedRecord, recordFormat } from '../record.js';
import { bigintArray, byteaArray, textArray } from './binary-array.js';
import { GroupQueue } from './group-queue.js';
import { queryValue, statement } from './query.js';

const mebibyte = 1024 * 1024;

/** In records, with a character of their text taken as a byte. An append that is larger than a group goes alone. */
const bounds = { group: { count: 1024, bytes: 8 * mebibyte }, queue: { count: 100_000, bytes: 256 * mebibyte } };

const append = statement(
  'append',
  'SELECT runledger.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) AS value',
);

interface Append {
  stream: string;
  expectedRevision: number;
  records: readonly ChainedRecord[];
}

/** Appends that arrive during a commit share the next one. */
export class GroupCommit {
  private readonly queue: GroupQueue<Append, string[]>;

  constructor(pool: pg.Pool) {
    this.queue = new GroupQueue((appends) => commit(pool, appends), bounds);
  }

  /** The number in the log of the append's last record, or 0 for a conflict. */
  async append(request: Append): Promise<number> {
    const size = { count: request.records.length, bytes: request.records.reduce(addLength, 0) };
    const { result, index } = await this.queue.submit(request, size, request.stream);
    return Number(result[index]);
  }

  close(): Promise<void> {
    return this.queue.close();
  }
}

function addLength(sum: number, { headerJson, dataJson, content }: ChainedRecord): number {
  return sum + headerJson.length + (dataJson?.length ?? 0) + (content?.text.length ?? 0);
}

async function commit(pool: pg.Pool, appends: Append[]): Promise<string[]> {
  const records: ChainedRecord[] = [];
  const owners: number[] = [];
  const places: number[] = [];
  appends.forEach((owner, ownerIndex) => {
    owner.records.forEach((record, index) => {
      records.push(record);
      owners.push(ownerIndex + 1);
      places.push(index + 1);
    });
  });
  return queryValue(pool, append, [
    recordFormat,
    textArray(appends.map(({ stream }) => stream)),
    bigintArray(appends.map(({ expectedRevision }) => expectedRevision)),
    bigintArray(appends.map(({ records }) => records.length)),
    bigintArray(owners),
    bigintArray(places),
    byteaArray(records.map(({ hash }) => hash)),
    byteaArray(records.map(({ commitment }) => commitment)),
    byteaArray(records.map(({ content }) => content?.salt ?? null)),
    textArray(records.map(({ headerJson }) => headerJson)),
    textArray(records.map(({ dataJson }) => dataJson)),
    textArray(records.map(({ content }) => content?.text ?? null)),
  ]);
}
