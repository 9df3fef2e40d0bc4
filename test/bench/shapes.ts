import pg from 'pg';
import type { Workload } from './events.js';
import { appending, lap, race, rowsOf, type Contender, type Entrant } from './race.js';
import type { Row } from './scenario.js';
import type { Server } from './server.js';

const shapes = [
  ['(a) 1 writer, 1 event', 1, 1],
  ['(b) 64 writers, 1 event', 64, 1],
  ['(c) 16 writers, 100 events', 16, 100],
] as const;
const warmUpMs = 8000;

/** Races the contenders in each shape of load, and then weighs what they stored. */
export async function raceShapes(contenders: Contender[], workload: Workload, scale: number): Promise<Row[]> {
  const weighed = await Promise.all(contenders.map(weigh));
  // One writer alone would take a minute to get a contender's code optimised.
  for (const contender of weighed) await appending(contender, workload, 64, 1)[1](warmUpMs * scale);
  const rows: Row[] = [];
  for (const [title, writers, batch] of shapes) {
    const entrants = weighed.map((contender) => appending(contender, workload, writers, batch));
    const results = await race(title, entrants, scale);
    const tails = [...results].map(([name, { p99Ms }]) => ({
      name: `${title}: p99 of ${name}`,
      value: p99Ms,
      unit: 'ms',
    }));
    rows.push(...rowsOf(title, results), ...(writers === 64 ? tails : []));
  }
  for (const { name, bytesPerEvent } of weighed)
    rows.push({ name: `on disk: ${name}`, value: await bytesPerEvent(), unit: 'bytes/event' });
  return rows;
}

/** Counts a contender's events, and how much its whole database grows by. */
async function weigh(contender: Contender) {
  const size = async () => {
    const client = new pg.Client({ connectionString: contender.databaseUrl });
    await client.connect();
    const { rows } = await client
      .query('SELECT pg_database_size(current_database()) AS bytes')
      .finally(() => client.end());
    return Number(rows[0].bytes);
  };
  const before = await size();
  let events = 0;
  return {
    ...contender,
    bytesPerEvent: async () => ((await size()) - before) / events,
    writer() {
      const writer = contender.writer();
      return { ...writer, append: (source, count) => ((events += count), writer.append(source, count)) };
    },
  };
}

/** One runner that writes as fast as the SDK takes its events. The time includes the last flush. */
export const streaming = ({ ledger }: Server, workload: Workload): Entrant => [
  'Runledger',
  async (durationMs) => {
    const task = await ledger.createTask({ title: 'Fix the login page', assignee: 'coder' });
    const run = await ledger.startRun(task.id, { agent: 'coder' });
    let seq = 0;
    const step = async () => {
      for (let count = 0; count < 5000; count++)
        await run.write(...workload(++seq), { turnId: 'turn-1', itemId: `item-${Math.ceil(seq / 20)}` });
      await run.events.flush();
      return 5000;
    };
    return lap([step], durationMs).finally(() => run.close());
  },
];
