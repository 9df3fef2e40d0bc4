import { Source, type Workload } from './events.js';
import { median, quantile, type Row } from './scenario.js';

export interface Writer {
  /** Creates the source's task, and starts its run. */
  begin(source: Source): Promise<void>;
  /** Resolves once the source's next events are durable. */
  append(source: Source, count: number): Promise<void>;
  close?(): void;
}

export interface Contender {
  name: string;
  databaseUrl: string;
  writer(): Writer;
  close(): Promise<void>;
}

export interface Lap {
  perSecond: number;
  p99Ms: number;
}

/** Repeats each step, all at once, for a time. A step resolves to how much it did. */
export async function lap(steps: (() => Promise<number>)[], durationMs: number): Promise<Lap> {
  const startedAt = performance.now();
  const latencies: number[] = [];
  let done = 0;
  const repeat = async (step: () => Promise<number>) => {
    for (let before = performance.now(); before - startedAt < durationMs; before = performance.now()) {
      const count = await step();
      done += count;
      latencies.push(performance.now() - before);
    }
  };
  await Promise.all(steps.map(repeat));
  return { perSecond: (1000 * done) / (performance.now() - startedAt), p99Ms: quantile(latencies, 0.99) };
}

export type Entrant = [name: string, run: (durationMs: number) => Promise<Lap>];

const rounds = 5;
const lapMs = 2000;
/** Long enough for a contender's background work to end before the next one is timed. */
const restMs = 400;

/** Takes turns, after a lap to warm up, so that a noisy moment falls on everyone. Gives each one's medians. */
export async function race(title: string, entrants: Entrant[], scale: number): Promise<Map<string, Lap>> {
  console.error(title);
  const laps = new Map(entrants.map(([name]) => [name, [] as Lap[]]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, run] of entrants) {
      const result = await run(lapMs * scale);
      if (round > 0) laps.get(name).push(result);
      await new Promise((resolve) => setTimeout(resolve, restMs * scale));
    }
  }
  const middle = (all: Lap[], key: keyof Lap) => median(all.map((one) => one[key]));
  return new Map(
    [...laps].map(([name, all]) => [name, { perSecond: middle(all, 'perSecond'), p99Ms: middle(all, 'p99Ms') }]),
  );
}

/** Each entrant's rate, and the first one's as a multiple of the others'. */
export function rowsOf(title: string, results: Map<string, Lap>, unit = 'events/s'): Row[] {
  const [[first, ours], ...others] = results;
  return [
    ...[...results].map(([name, { perSecond }]) => ({ name: `${title}: ${name}`, value: perSecond, unit })),
    ...others.map(([name, { perSecond }]) => ({
      name: `${title}: ${first} to ${name}`,
      value: ours.perSecond / perSecond,
      unit: 'times',
    })),
  ];
}

/** Writers that each have a new run in every lap, and wait for each acknowledgement. */
export const appending = (contender: Contender, workload: Workload, writers: number, batch: number): Entrant => [
  contender.name,
  async (durationMs) => {
    const lanes = Array.from({ length: writers }, () => ({ writer: contender.writer(), source: new Source(workload) }));
    await Promise.all(lanes.map(({ writer, source }) => writer.begin(source)));
    const steps = lanes.map(
      ({ writer, source }) =>
        () =>
          writer.append(source, batch).then(() => batch),
    );
    return lap(steps, durationMs).finally(() => lanes.forEach(({ writer }) => writer.close?.()));
  },
];
