import { Inject, Injectable } from '@nestjs/common';
import {
  appendTo,
  backupStream,
  exportLog,
  exportTasks,
  parseTrust,
  readKeyFiles,
  releaseTasks,
  Seals,
  verifyBundle,
  type Chunks,
  type Trust,
} from '@runledger/audit';
import { Ledger, refusedBy, Rejection, steerTask } from '@runledger/ledger';
import { Webhooks } from '@runledger/webhooks';
import { Handles, LedgerHandler, type Call, type Reply } from '../../http/call.js';
import { DATA_DIR } from '../../injection.js';
import { LongReads } from './long-reads.js';

@Injectable()
class BundleHandler {
  constructor(
    protected readonly ledger: Ledger,
    protected readonly seals: Seals,
    protected readonly reads: LongReads,
    protected readonly webhooks: Webhooks,
    @Inject(DATA_DIR) protected readonly dataDir: string,
  ) {}

  /** A task that was sealed and has since been deleted is exported, so that the proof shows it up. */
  protected async unknown(tenant: string, task: string | undefined): Promise<Rejection | undefined> {
    if (task === undefined) return undefined;
    const { head, stream } = await this.ledger.reader.read(tenant, task);
    return head || (await this.seals.index.heads([stream])).has(stream) ? undefined : refusedBy('task_not_found');
  }
}

@Handles('exportTenant')
class ExportTenant extends BundleHandler {
  async execute({
    caller: { tenant },
    query: { content, ...scope },
    ...call
  }: Call<'exportTenant'>): Reply<'exportTenant'> {
    const signal = call.signal();
    const pieces = exportTasks(this.seals, { tenant, ...scope }, { content, signal });
    return (await this.unknown(tenant, scope.task)) ?? this.reads.download(tenant, signal, pieces);
  }
}

@Handles('exportLog')
class ExportLog extends BundleHandler {
  execute({ query: { content }, ...call }: Call<'exportLog'>): Reply<'exportLog'> {
    const signal = call.signal();
    return Promise.resolve(this.reads.download(null, signal, exportLog(this.seals, { content, signal })));
  }
}

@Handles('verifyTenant')
class VerifyTenant extends BundleHandler {
  async execute({
    caller: { tenant },
    body: { task, ...given },
    ...call
  }: Call<'verifyTenant'>): Reply<'verifyTenant'> {
    const trust = parseTrust(given);
    if (trust instanceof Rejection) return trust;
    const signal = call.signal();
    const pieces = exportTasks(this.seals, { tenant, task, since: trust.kept?.size }, { content: true, signal });
    return (await this.unknown(tenant, task)) ?? this.reads.admit(tenant, signal) ?? verifyLive(pieces, trust, signal);
  }
}

@Handles('verifyLog')
class VerifyLog extends BundleHandler {
  async execute({ body, ...call }: Call<'verifyLog'>): Reply<'verifyLog'> {
    const trust = parseTrust(body);
    if (trust instanceof Rejection) return trust;
    const signal = call.signal();
    return (
      this.reads.admit(null, signal) ?? verifyLive(exportLog(this.seals, { content: true, signal }), trust, signal)
    );
  }
}

const interrupted = new Rejection(503, 'interrupted', 'The server is stopping. Send the request again.');

/** An export that was told to stop is cut short, which says nothing about the log. */
async function verifyLive(pieces: Chunks, trust: Trust, signal: AbortSignal): Reply<'verifyLog'> {
  const verification = await verifyBundle(pieces, trust);
  return signal.aborted ? interrupted : verification;
}

@Handles('backup')
class Backup extends BundleHandler {
  execute({ caller: { author }, ...call }: Call<'backup'>): Reply<'backup'> {
    const { ledger, seals, webhooks, dataDir } = this;
    const signal = call.signal();
    async function* pieces(): AsyncGenerator<string> {
      // The record comes first, so that the keys never leave without one.
      await appendTo(ledger, backupStream, { type: 'backup.taken', author, data: {} });
      const secrets = { keys: await readKeyFiles(dataDir), webhooks: await webhooks.settings() };
      yield* exportLog(seals, { content: true, signal, secrets });
    }
    return Promise.resolve(this.reads.download(null, signal, pieces()));
  }
}

@Handles('releaseTask')
class ReleaseTask extends LedgerHandler {
  execute({ caller, params }: Call<'releaseTask'>): Reply<'releaseTask'> {
    return steerTask(this.ledger, caller, params.task, 'task.released');
  }
}

@Handles('releaseAll')
class ReleaseAll extends LedgerHandler {
  async execute({ caller, ...call }: Call<'releaseAll'>): Reply<'releaseAll'> {
    const signal = call.signal();
    const released = await releaseTasks(this.ledger, caller.tenant, caller.author, signal);
    return signal.aborted ? interrupted : { released };
  }
}

export const bundleHandlers = [ExportTenant, ExportLog, VerifyTenant, VerifyLog, Backup, ReleaseTask, ReleaseAll];
