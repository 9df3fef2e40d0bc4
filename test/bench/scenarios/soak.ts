import { setTimeout as sleep } from 'node:timers/promises';
import { openRunledger } from '../contenders/runledger.js';
import { life, mixed, Source } from '../events.js';
import { lap } from '../race.js';
import type { Row, Setting } from '../scenario.js';

/** Ten minutes at full speed: short tasks and long runs of mixed events, with a reader of the list. */
export async function run({ databaseUrl, scale }: Setting): Promise<Row[]> {
  const { server, writer: openWriter, close } = await openRunledger(databaseUrl);
  const writers = Array.from({ length: 32 }, (_, index) => {
    const [writer, workload, length] = index % 2 === 0 ? [openWriter(), life, 20] : [openWriter(), mixed, 5000];
    let source: Source | undefined;
    const step = async () => {
      if (!source || source.seq >= length) await writer.begin((source = new Source(workload)));
      await writer.append(source, 2);
      return 2;
    };
    return { writer, step };
  });

  const rows: Row[] = [];
  for (let minute = 1; minute <= 10; minute++) {
    let [lagMs, memoryMb] = [0, 0];
    const watch = async () => {
      const [{ items }] = await Promise.all([
        server.ledger.readModels.listReadModels(),
        server.ledger.listTasks(),
        sleep(500),
      ]);
      lagMs = Math.max(lagMs, ...items.map((model) => model.lagMs));
      memoryMb = Math.max(memoryMb, server.memoryMb());
      return 0;
    };
    const { perSecond } = await lap([...writers.map(({ step }) => step), watch], 60_000 * scale);
    console.error(`Minute ${minute} of 10`);
    rows.push(
      { name: `minute ${minute}: rate`, value: perSecond, unit: 'events/s' },
      { name: `minute ${minute}: most memory`, value: memoryMb, unit: 'MB' },
      { name: `minute ${minute}: most projection lag`, value: lagMs, unit: 'ms' },
    );
  }
  for (const { writer } of writers) writer.close();
  await close();
  return rows;
}
