import { withContenders } from '../contenders/index.js';
import { life, Source, standard } from '../events.js';
import { appending, lap, race, rowsOf, type Contender, type Entrant } from '../race.js';
import type { Row, Setting } from '../scenario.js';
import { raceShapes, streaming } from '../shapes.js';

/** Standard events, written in each way that users write them, beside the peers. */
export const run = (setting: Setting): Promise<Row[]> =>
  withContenders(setting, async (contenders) => {
    const [ours, emmett] = contenders;
    const { scale } = setting;
    const rows = await raceShapes(contenders, standard, scale);

    const sdk = [streaming(ours.server, standard), appending(emmett, standard, 1, 1)];
    rows.push(...rowsOf('one runner through the SDK', await race('The SDK', sdk, scale)));
    for (const batch of [1, 20]) {
      const title = `task lives, ${batch === 1 ? 'an append for each event' : 'the events in one append'}`;
      const entrants = [ours, emmett].map((contender) => living(contender, batch));
      rows.push(...rowsOf(title, await race(title, entrants, scale), 'tasks/s'));
    }
    return [...rows, ...(await longRun(ours, scale))];
  });

/** Sixteen writers that each create a task, start its run, and send its twenty events, which finalize it. */
const living = (contender: Contender, batch: number): Entrant => [
  contender.name,
  (durationMs) => {
    const writers = Array.from({ length: 16 }, () => contender.writer());
    const steps = writers.map((writer) => async () => {
      const source = new Source(life);
      await writer.begin(source);
      while (source.seq < 20) await writer.append(source, batch);
      return 1;
    });
    return lap(steps, durationMs).finally(() => writers.forEach((writer) => writer.close?.()));
  },
];

async function longRun(ours: Contender, scale: number): Promise<Row[]> {
  const [writer, source] = [ours.writer(), new Source(standard)];
  await writer.begin(source);
  while (source.seq < 100_000 * scale) await writer.append(source, 1000);
  const long: Entrant = ['long', (durationMs) => lap([() => writer.append(source, 1).then(() => 1)], durationMs)];
  const results = await race('A long run', [long, ['new', appending(ours, standard, 1, 1)[1]]], scale);
  writer.close();
  return rowsOf('a run of 100,000 events', results);
}
