import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from '@runledger/log';
import { holdJob, rest } from '@runledger/postgres';
import type { SealStatus } from '@runledger/protocol';
import type pg from 'pg';
import type { Store } from '../append.js';
import { KeyFolder } from './key-folder.js';
import { keyStream, sealStream, sizeAfter } from './records.js';
import { SealIndex, type Cut } from './seal-index.js';
import { newestSeal, SealedTree } from './sealed-tree.js';
import { Sealer } from './sealer.js';

const defaultSealIntervalMs = 5000;
const patienceMs = 15_000;
/** Long enough for the sealer to look again, in case an operator has just removed the cause. */
const patienceWhenHaltedMs = 1000;
const pollMs = 25;

/** One process's side of sealing: the job when it is the holder, and what it can tell callers either way. */
export class Seals {
  readonly index: SealIndex;
  readonly keys: KeyFolder;
  private hurry = new AbortController();

  private constructor(
    readonly store: Store,
    private readonly pool: pg.Pool,
    dataDir: string,
    private readonly intervalMs: number,
  ) {
    this.index = new SealIndex(pool);
    this.keys = new KeyFolder(store, dataDir);
  }

  /** The data folder must hold `seal.key`. With an interval of 0 this process seals nothing. */
  static async open(store: Store, pool: pg.Pool, dataDir: string, intervalMs = defaultSealIntervalMs): Promise<Seals> {
    await SealIndex.migrate(pool);
    const seals = new Seals(store, pool, dataDir, intervalMs);
    await seals.keys.signer();
    return seals;
  }

  async run(options: Parameters<typeof holdJob>[2] & { warn: (message: string) => void }): Promise<void> {
    if (this.intervalMs === 0) return;
    await holdJob(this.pool, 'seals', options, async ({ client, signal }) => {
      const sealer = new Sealer(this.store, new SealIndex(client), this.keys, options.warn);
      signal.addEventListener('abort', () => this.hurry.abort());
      while (!signal.aborted) {
        this.hurry = new AbortController();
        await sealer.sealAll(signal);
        await rest(this.intervalMs, this.hurry.signal);
      }
    });
  }

  /** Waits for whichever process seals to cover all that is committed now. Undefined if that does not happen soon. */
  async sealNow(signal: AbortSignal): Promise<Cut | undefined> {
    const wanted = await this.store.log.lastPosition();
    const startedAtMs = performance.now();
    this.hurry.abort();
    for (;;) {
      const { position, seals, halted } = await this.index.progress();
      if (halted === null && position >= wanted) return { position, seals };
      const limitMs = this.intervalMs === 0 ? 0 : halted === null ? patienceMs : patienceWhenHaltedMs;
      if (signal.aborted || performance.now() - startedAtMs >= limitMs) return undefined;
      await sleep(pollMs);
    }
  }

  /** `since` is the size of an earlier checkpoint, which the answer proves the newest to have grown from. */
  async status(since?: number): Promise<SealStatus> {
    const { log, clock } = this.store;
    const { position, halted } = await this.index.progress();
    const newest = await newestSeal(log);
    const { records: rotations } = await log.load(keyStream, 0);
    return {
      latest: newest
        ? {
            checkpoint: newest.checkpoint,
            size: sizeAfter(newest),
            key: newest.key,
            sealedAt: newest.recordedAt,
            ageMs: Math.max(0, Date.parse(clock()) - Date.parse(newest.recordedAt)),
            consistency: since === undefined ? undefined : await new SealedTree(log).consistency(since, newest),
          }
        : null,
      unsealedSince: await this.oldestUnsealed(position),
      halted,
      refused: await this.index.refusals(),
      key: (await this.keys.signer()).key.text,
      rotatedAt: rotations.at(-1)?.header.recordedAt ?? null,
    };
  }

  private async oldestUnsealed(after: Position): Promise<string | null> {
    const { records, position, atEnd } = await this.store.log.readAll({ after, limit: 4, maxBytes: 1 });
    const oldest = records.find(({ header }) => header.stream !== sealStream);
    return oldest?.header.recordedAt ?? (atEnd ? null : this.oldestUnsealed(position));
  }
}
