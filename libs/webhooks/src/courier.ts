import { setMaxListeners } from 'node:events';
import { sha256Hex, type Log, type Position } from '@runledger/log';
import { holdJob, rest } from '@runledger/postgres';
import type pg from 'pg';
import { messageOf } from './message.js';
import { Queue, type Delivery, type Endpoint, type Outcome } from './queue.js';
import { send } from './send.js';

export const defaultPace = { timeoutMs: 15_000, firstDelayMs: 1000, maxDelayMs: 300_000 };
type Pace = typeof defaultPace;

/** Each webhook has this many requests for first tries, and as many again for retries, so neither holds up the other. */
const laneWidth = 8;
const pageRecords = 1000;
/** Lets records gather, so that a busy log is read in pages and not once for each commit. */
const gatherMs = 50;

/** Delivers while this process holds the job, and stands by while another does, until the signal aborts. */
export function deliverWebhooks(
  log: Log,
  pool: pg.Pool,
  job: Parameters<typeof holdJob>[2],
  pace = defaultPace,
): Promise<void> {
  return holdJob(pool, 'webhooks', job, async ({ client, signal }) =>
    new Courier(log, await Queue.open(client), pace).run(signal),
  );
}

/** Doubles with each failure, less up to a quarter so that retries spread out. A receiver may ask for longer. */
export function delayMs({ firstDelayMs, maxDelayMs }: Pace, failures: number, retryAfterMs: number): number {
  const backOffMs = Math.min(firstDelayMs * 2 ** (failures - 1), maxDelayMs) * (1 - Math.random() / 4);
  return Math.min(Math.max(backOffMs, retryAfterMs), maxDelayMs);
}

const laneOf = ({ webhook, failures }: Omit<Delivery, 'body'>): string => `${webhook}/${String(failures > 0)}`;

/** One turn at the job. Memory holds only the requests under way; all that waits is in the queue. */
class Courier {
  /** The tasks that each lane is sending for, until the outcome is in the queue. */
  private readonly lanes = new Map<string, Set<string>>();
  private readonly outcomes: Outcome[] = [];
  private wake = new AbortController();

  constructor(
    private readonly log: Log,
    private readonly queue: Queue,
    private readonly pace: Pace,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    signal.addEventListener('abort', () => this.wake.abort());
    while (!signal.aborted) {
      this.wake = new AbortController();
      await this.settle();
      const endpoints = await this.queue.endpoints();
      const page = await this.enqueue(endpoints);
      if (page) await this.dispatch(endpoints, signal);
      if (page?.atEnd ?? true) await this.idle(page?.position);
    }
    await this.settle();
  }

  private async settle(): Promise<void> {
    const outcomes = this.outcomes.splice(0);
    await this.queue.settle(outcomes);
    for (const outcome of outcomes) this.lanes.get(laneOf(outcome))?.delete(outcome.task);
  }

  /** With no webhook, the log is not read at all. */
  private async enqueue(endpoints: Endpoint[]): Promise<{ position: Position; atEnd: boolean } | undefined> {
    const [after] = endpoints.map(({ position }) => position).sort();
    if (after === undefined) return undefined;
    const page = await this.log.readAllData({ after, limit: pageRecords });
    await this.queue.add(
      endpoints,
      page.records.flatMap((record) => messageOf(record) ?? []),
      page.position,
    );
    return page;
  }

  private async dispatch(endpoints: Endpoint[], signal: AbortSignal): Promise<void> {
    for (const delivery of await this.queue.due(laneWidth)) {
      const endpoint = endpoints.find(({ id }) => id === delivery.webhook);
      const lane = this.lanes.get(laneOf(delivery)) ?? new Set();
      if (!endpoint || lane.size >= laneWidth || lane.has(delivery.task)) continue;
      this.lanes.set(laneOf(delivery), lane.add(delivery.task));
      void this.deliver(endpoint, delivery, signal);
    }
  }

  private async deliver(endpoint: Endpoint, { body, ...delivery }: Delivery, signal: AbortSignal): Promise<void> {
    const { webhook, task, revision, failures } = delivery;
    const id = `msg_${sha256Hex(`${webhook}/${task}/${revision}`).slice(0, 32)}`;
    const failure = await send({ ...endpoint, id, body }, this.pace.timeoutMs, signal);
    // A failed retry keeps its place for a moment, so a dead endpoint gets few requests however many tasks wait for it.
    const pauseMs = failure && failures > 0 ? this.pace.firstDelayMs : 0;
    if (pauseMs > 0) await rest(pauseMs, signal);
    if (!failure) this.outcomes.push(delivery);
    else if (!signal.aborted) {
      const waitMs = delayMs(this.pace, failures + 1, failure.retryAfterMs) - pauseMs;
      this.outcomes.push({ ...delivery, error: failure.error, delayMs: waitMs });
    }
    this.wake.abort();
  }

  /** Until a request ends, a record arrives, or it is time to look for due retries and new webhooks. */
  private async idle(position: Position | undefined): Promise<void> {
    const { wake } = this;
    const timer = setTimeout(() => wake.abort(), this.pace.firstDelayMs);
    try {
      await rest(position === undefined ? this.pace.firstDelayMs : gatherMs, wake.signal);
      if (position !== undefined && !wake.signal.aborted) await this.log.waitForRecords(position, wake.signal);
    } finally {
      clearTimeout(timer);
    }
  }
}
