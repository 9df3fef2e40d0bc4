import type { Runledger } from '@runledger/client';
import { limits, type ResponseOf } from '@runledger/protocol';
import type { Draft } from '../translate/draft.js';
import type { Tally } from './report.js';

export type Refusal = NonNullable<ResponseOf<'importRecords'>['items'][number]['refusal']>;

/** Fuller requests are no faster, and cost the server more memory. */
const recordsPerRequest = 400;

interface Queued {
  task: string;
  type: Draft['type'];
  json: string;
}

/** Fills the next request while the last is being answered. With one in flight, each task's records stay in order. */
export class Sender {
  /** A task that was refused is sent no more. */
  readonly refusals = new Map<string, Refusal>();
  private queue: Queued[] = [];
  private bytes = 0;
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly ledger: Runledger,
    private readonly tally: Tally,
  ) {}

  /** The first of the drafts is to follow `revision`. */
  async send(task: string, revision: number, drafts: Draft[]): Promise<void> {
    for (const [index, draft] of drafts.entries()) {
      const json = JSON.stringify({ task, revision: revision + index + 1, ...draft });
      const bytes = Buffer.byteLength(json) + ','.length;
      if (this.queue.length === recordsPerRequest || this.bytes + bytes >= limits.batchBytes) await this.post();
      this.queue.push({ task, type: draft.type, json });
      this.bytes += bytes;
    }
  }

  async finish(): Promise<void> {
    await this.post();
    await this.sending;
  }

  private async post(): Promise<void> {
    await this.sending;
    const batch = this.queue.filter(({ task }) => !this.refusals.has(task));
    [this.queue, this.bytes] = [[], 0];
    if (batch.length === 0) return;
    this.sending = this.deliver(batch);
    // A failure is heard when it is next awaited.
    this.sending.catch(() => undefined);
  }

  private async deliver(batch: Queued[]): Promise<void> {
    const { items } = await this.ledger.imports.importRecords(`[${batch.map(({ json }) => json).join(',')}]`);
    for (const { task, flagged, refusal } of items) {
      if (refusal) this.refusals.set(task, refusal);
      this.tally.addFlags(task, flagged);
    }
    this.tally.addRecords(batch.filter(({ task }) => !this.refusals.has(task)));
  }
}
