import { Eraser, select } from '@runledger/audit';
import { Ledger, Rejection } from '@runledger/ledger';
import { Webhooks } from '@runledger/webhooks';
import { Handles, type Call, type Reply } from '../../http/call.js';
import { LongReads } from './long-reads.js';

@Handles('erase')
export class Erase {
  constructor(
    private readonly ledger: Ledger,
    private readonly eraser: Eraser,
    private readonly webhooks: Webhooks,
    private readonly reads: LongReads,
  ) {}

  async execute(call: Call<'erase'>): Reply<'erase'> {
    const { caller, body } = call;
    const selection = await select(this.ledger, caller.tenant, body);
    if (selection instanceof Rejection) return selection;
    const signal = call.signal();
    const order = { author: caller.author, reason: body.reason, dryRun: body.dryRun, signal };
    return this.reads.download(null, signal, this.lines(this.eraser.erase(selection, order), call));
  }

  private async *lines(steps: ReturnType<Eraser['erase']>, call: Call<'erase'>): AsyncGenerator<string> {
    for await (const progress of steps) {
      const webhooks = progress.done ? await this.removeWebhooks(call) : undefined;
      yield `${JSON.stringify({ ...progress, webhooks })}\n`;
    }
  }

  /** A URL is kept outside the log, and a webhook cannot go on without it. */
  private async removeWebhooks({ caller, body: { match, allTenants, dryRun } }: Call<'erase'>): Promise<string[]> {
    if (match === undefined) return [];
    const spellings = [match, ...[encodeURI, encodeURIComponent].map((encode) => encode(match.toWellFormed()))];
    const ids = (await this.webhooks.settings())
      .filter(
        ({ tenant, url }) => (allTenants || tenant === caller.tenant) && spellings.some((text) => url.includes(text)),
      )
      .map(({ id }) => id);
    if (!dryRun) for (const id of ids) await this.webhooks.remove(caller.author, id);
    return ids;
  }
}
