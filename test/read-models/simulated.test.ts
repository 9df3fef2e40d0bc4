import { expect, it } from '@jest/globals';
import { pendingWork } from '@runledger/domain';
import { contextNow, readTask, Rejection } from '@runledger/ledger';
import { chainRecord, MemoryLog, type StoredRecord } from '@runledger/log';
import { listWork } from '@runledger/projections';
import { simulate } from '../simulation/simulate.js';
import { range } from '../support/api.js';
import { inProcess, must, tenant } from './testing/views.js';

const open = inProcess();
const seeds = range(Number(process.env.RUNLEDGER_VIEW_SEEDS ?? 6), 1);
const stretches = 15;

/** A log that grows only by another's records, so that the timers of its follower add nothing. */
class Copy extends MemoryLog {
  override append(): never {
    throw new Error('A copy takes no records of its own.');
  }

  async take(records: StoredRecord[]) {
    for (const { header, data, content } of records) {
      const { head } = await this.load(header.stream, header.revision - 1);
      const record = chainRecord(head?.hash ?? this.id, header, data, content?.text ?? null);
      await super.append(header.stream, header.revision - 1, [record]);
    }
  }
}

it.each(seeds)("keeps live rows equal to each task's own view, and to rebuilt rows: seed %i", async (seed) => {
  const { log: source, taskIds } = await simulate(seed, { calm: seed % 2 === 0 });
  const { records } = await source.readAll({ after: '', limit: Infinity, maxBytes: Infinity });
  const log = new Copy();
  await log.take(records.splice(0, 1));
  let now = '2030-01-01T00:00:00.000Z';
  const { ledger, views, list, rows, rebuild } = await open({ log, clock: () => now });

  async function expectAgreement() {
    const [summaries, due] = [[], []];
    for (const id of taskIds) {
      const view = await readTask(ledger, tenant, id);
      if (view instanceof Rejection) continue;
      const { description, revision, requests, runs, blocker, ...answers } = view;
      summaries.unshift({ ...answers, lastRun: runs.at(-1) ?? null });
      const snapshot = await ledger.reader.read(tenant, id);
      const context = await contextNow(ledger, snapshot);
      const work = pendingWork(ledger.rules.current, snapshot.task, context);
      if (work && work.dueAt <= context.now) due.push(work.taskId);
    }
    expect(await list()).toEqual({ items: summaries, nextCursor: null });
    const { items } = must(await listWork(views, tenant, { limit: 100 }, AbortSignal.abort()));
    expect(items.map(({ taskId }) => taskId).sort()).toEqual(due.sort());
  }

  const size = Math.ceil(records.length / stretches);
  for (let stretch = 1; records.length > 0; stretch++) {
    // A stretch ends with a record that has data, at the end of an append.
    const end = records.findIndex(
      ({ header, data }, at) => at >= size && data && header.stream !== records[at + 1]?.header.stream,
    );
    const taken = records.splice(0, end < 0 ? Infinity : end + 1);
    now = [now, ...taken.map(({ header }) => header.recordedAt)].sort().at(-1);
    await log.take(taken);
    await expectAgreement();
    if (stretch % 6 !== 0 && records.length > 0) continue;
    const live = await rows();
    await rebuild();
    expect(await rows()).toEqual(live);
  }
});
