import { ledgerAuthor } from '@runledger/domain';
import { chainAfter, isErasure, parseTaskStream, Rejection, type Ledger } from '@runledger/ledger';
import { LogUnavailableError, startPosition, type Position, type StoredRecord } from '@runledger/log';
import { holdJob, migrate, rest } from '@runledger/postgres';
import { maskedJson, type Author, type ErasureProgress } from '@runledger/protocol';
import type pg from 'pg';
import { headOf, inGroups, logPages } from '../paging.js';
import { those, type Selection } from './selection.js';

const migrations = [
  `-- An erasure record that is about to be appended at this revision, or whose removal has not been done yet.
  CREATE TABLE runledger.pending_erasures (stream text NOT NULL, revision bigint NOT NULL);
  -- Plain output through this position has expired.
  CREATE TABLE runledger.output_retention (position text NOT NULL);
  INSERT INTO runledger.output_retention VALUES ('${startPosition}')`,
];

const revisionsPerErasure = 10_000;
const streamsAtOnce = 4;
const finishEveryMs = 2000;
const expireEveryMs = 3_600_000;
const dayMs = 86_400_000;

export interface Order {
  author: Author;
  reason: string;
  dryRun: boolean;
  signal: AbortSignal;
}

const isPlainOutput = ({ header, data }: StoredRecord): boolean =>
  header.source !== undefined && (data === null || data.signal === 'output');

/** Records an erasure and then removes the content. A crash between the two is made good by the next process. */
export class Eraser {
  private constructor(
    private readonly ledger: Ledger,
    private readonly pool: pg.Pool,
  ) {}

  static async open(ledger: Ledger, pool: pg.Pool): Promise<Eraser> {
    await migrate(pool, 'erasures', migrations);
    const eraser = new Eraser(ledger, pool);
    await eraser.finishPending();
    return eraser;
  }

  /** Tells how far it has come after each page. Stopping early loses nothing: doing it again finds what is left. */
  async *erase(selection: Selection, order: Order): AsyncGenerator<ErasureProgress> {
    const totals = { scanned: 0, records: 0, permanent: 0 };
    const picked = new Map<string, Set<number>>();
    let count = 0;
    const flush = async (): Promise<ErasureProgress['found']> => {
      const streams = [...picked].map(([stream, revisions]) => ({ stream, revisions: [...revisions] }));
      picked.clear();
      count = 0;
      if (!order.dryRun)
        await inGroups(streams, streamsAtOnce, ({ stream, revisions }) =>
          this.eraseIn(stream, revisions, selection, order),
        );
      for (const { revisions } of streams) totals.records += revisions.length;
      return streams.map(({ stream, revisions }) => ({ stream, records: revisions.length }));
    };

    for await (const page of selection.pages) {
      if (order.signal.aborted) return;
      for (const record of page) {
        const { stream } = record.header;
        for (const revision of selection.pick(record)) {
          picked.set(stream, (picked.get(stream) ?? new Set<number>()).add(revision));
          count++;
        }
        if (selection.isPermanentIn?.(record)) totals.permanent++;
      }
      totals.scanned += page.length;
      const found = count >= revisionsPerErasure || picked.size >= 500 ? await flush() : [];
      yield { done: false, ...totals, found };
    }
    const found = await flush();
    yield { done: true, ...totals, found };
  }

  /** Finishes what a crash cut off and, given a number of days, erases plain output that is older. */
  run(job: Parameters<typeof holdJob>[2], retentionDays: number | undefined): Promise<void> {
    return holdJob(this.pool, 'erasures', job, async ({ signal }) => {
      for (let expiredAtMs = -Infinity; !signal.aborted;) {
        await this.finishPending();
        if (retentionDays !== undefined && Date.now() - expiredAtMs >= expireEveryMs) {
          await this.expireOutput(retentionDays, signal);
          expiredAtMs = Date.now();
        }
        await rest(finishEveryMs, signal);
      }
    });
  }

  async expireOutput(days: number, signal: AbortSignal): Promise<void> {
    const { log, clock } = this.ledger;
    const cutOff = new Date(Date.parse(clock()) - days * dayMs).toISOString();
    const { rows } = await this.pool.query<{ position: Position }>('SELECT position FROM runledger.output_retention');
    let through = rows[0]?.position ?? startPosition;
    async function* oldPages(): AsyncGenerator<StoredRecord[]> {
      for await (const { records } of logPages(log, through)) {
        const young = records.findIndex(({ header }) => header.recordedAt >= cutOff);
        const old = young < 0 ? records : records.slice(0, young);
        through = old.at(-1)?.position ?? through;
        yield old;
        if (young >= 0) return;
      }
    }
    const order = { author: ledgerAuthor, reason: `Plain output is kept for ${days} days.`, dryRun: false, signal };
    for await (const { done } of this.erase({ by: 'retention', pages: oldPages(), pick: those(isPlainOutput) }, order))
      if (done) await this.pool.query('UPDATE runledger.output_retention SET position = $1', [through]);
  }

  private async eraseIn(
    stream: string,
    revisions: number[],
    { by }: Selection,
    { author, reason }: Order,
  ): Promise<void> {
    const data = { by, revisions: revisions.sort((a, b) => a - b) };
    const content = maskedJson({ reason });
    const task = parseTaskStream(stream);
    if (task) {
      const refusal = await this.ledger.writer.transact(task.tenant, task.taskId, async (transaction) => {
        await this.intend(stream, transaction.revision + 1);
        transaction.addErasure(author, data, content.json);
      });
      if (refusal instanceof Rejection) throw new LogUnavailableError(refusal.detail);
    } else {
      for (let outcome; outcome !== 'committed';) {
        const place = { stream, tenant: null, head: await headOf(this.ledger.log, stream) };
        const record = chainAfter(this.ledger, place, { type: 'content.erased', author, data, content: content.value });
        await this.intend(stream, record.header.revision);
        ({ outcome } = await this.ledger.log.append(stream, record.header.revision - 1, [record]));
      }
    }
    await this.finishPending(stream);
  }

  private async intend(stream: string, revision: number): Promise<void> {
    await this.pool.query('INSERT INTO runledger.pending_erasures VALUES ($1, $2)', [stream, revision]);
  }

  /** An intent is settled once its revision is taken, by the erasure or by a record that got there first. */
  private async finishPending(only?: string): Promise<void> {
    const { log } = this.ledger;
    const { rows } = await this.pool.query<{ stream: string; revision: number }>(
      'SELECT stream, revision::float8 FROM runledger.pending_erasures WHERE stream = coalesce($1, stream)',
      [only],
    );
    for (const { stream, revision } of rows) {
      const [record] = await log.readOutlines(stream, { afterRevision: revision - 1, limit: 1 });
      if (!record) continue;
      if (isErasure(record.header)) await log.erase(stream, revision);
      await this.pool.query('DELETE FROM runledger.pending_erasures WHERE (stream, revision) = ($1, $2)', [
        stream,
        revision,
      ]);
    }
  }
}
