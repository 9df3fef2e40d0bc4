import type { ResponseOf } from '@runledger/client';
import { sleep } from '@runledger/client/http/waiting.js';
import type { Progress } from '../runner/folder.js';
import { acknowledgedBytes } from '../runner/outbox.js';
import type { Seat } from '../state/seat.js';
import type { Hold } from './hold.js';
import { saveCheckpoint, settle } from './settle.js';

type Beat = ResponseOf<'heartbeat'>;

const pollMs = 50;
const heartbeatMs = 5000;
/** How long a runner has to deliver its last events before the controller does. */
const deliveryMs = 5000;

/** Watches a runner until its turn is over, and settles the attempt. At a shutdown it leaves the runner at work. */
export async function supervise(hold: Hold, seat: Seat): Promise<void> {
  const { shutdown } = hold.context;
  const news = new News(hold);
  try {
    await watch(hold, seat, news);
  } finally {
    news.close();
  }
  if (shutdown.aborted && seat.runnerIsAlive && !news.wantsEnd && !seat.folder.progress.read()?.ending) {
    await hold.facts.report('native.restart_observed', { restartKind: 'graceful', signal: String(shutdown.reason) });
    hold.tell('run_detached', `Left ${hold.runId} running. The next controller will adopt it.`);
    return;
  }
  await settle(hold, seat, {});
}

async function watch(hold: Hold, seat: Seat, news: News): Promise<void> {
  const { shutdown } = hold.context;
  let checkpointed = false;
  for (;;) {
    news.throwIfRefused();
    const progress = seat.folder.progress.read();
    if (!seat.runnerIsAlive || (progress?.ending ? isDelivered(seat, progress) : news.wantsEnd)) return;
    // A checkpoint must not get ahead of the events that it rests on.
    if (
      !checkpointed &&
      progress?.resumableFrom !== undefined &&
      acknowledgedBytes(seat.folder) >= progress.resumableFrom
    ) {
      await saveCheckpoint(hold, seat, progress);
      checkpointed = true;
    }
    if (shutdown.aborted) return;
    await sleep(pollMs, shutdown);
  }
}

const isDelivered = ({ folder }: Seat, { bytes, ending }: Progress): boolean =>
  acknowledgedBytes(folder) >= bytes || Date.now() - (ending?.at ?? 0) > deliveryMs;

/** Heartbeats, each of which waits for a Stop. */
class News {
  wantsEnd = false;
  readonly #closed = new AbortController();
  #failure: { error: unknown } | undefined;

  constructor(hold: Hold) {
    this.#listen(hold).catch((error: unknown) => (this.#failure = { error }));
  }

  throwIfRefused(): void {
    if (this.#failure) throw this.#failure.error;
  }

  close(): void {
    this.#closed.abort();
  }

  async #listen(hold: Hold): Promise<void> {
    let beat: Beat | undefined;
    while (!this.wantsEnd) {
      // A server that is shutting down answers at once.
      if (beat) await sleep(pollMs, this.#closed.signal);
      beat = await hold.heartbeat({ waitMs: heartbeatMs, afterRevision: beat?.revision ?? 0 }, this.#closed.signal);
      this.wantsEnd = !beat.live || beat.stop !== null || beat.taskStatus === 'cancelled';
    }
  }
}
