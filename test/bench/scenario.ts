export interface Setting {
  /** An empty database. */
  databaseUrl: string;
  /** Gives another on the same server. */
  createDatabase: () => Promise<string>;
  /** 1 is the size for which figures are published. */
  scale: number;
  /** Whether to install Paperclip, which is large and needs Node 24, as a third peer. */
  paperclip?: boolean;
}

export interface Row {
  name: string;
  value: number;
  unit: string;
}

export const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];

export const median = (values: number[]) => quantile(values, 0.5);

export async function timeMs(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export async function medianMs(times: number, work: (turn: number) => Promise<unknown>) {
  const taken = [];
  while (taken.length < times) taken.push(await timeMs(() => work(taken.length)));
  return median(taken);
}
