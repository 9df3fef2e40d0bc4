import type {
  BodyInput,
  ErasureProgress,
  QueryOf,
  ResponseOf,
  SealStatus,
  TaskView,
  Verification,
} from '@runledger/protocol';
import type { auditRoutes } from '@runledger/protocol/http/audit.js';
import { localError } from '../error.js';
import type { Call, CallOptions } from '../http/transport.js';
import { Area } from './area.js';

/** For an answer that comes only once the whole log has been read. */
const patient = { timeoutMs: 3_600_000 };
const silenceMs = 120_000;

const cutShort = (): Error =>
  localError('server_unreachable', "The server's answer was cut short. Its log has the cause. Try again.");

export class Audit extends Area implements Record<keyof typeof auditRoutes, unknown> {
  getSeal(query?: QueryOf<'getSeal'>, options?: CallOptions): Promise<SealStatus> {
    return this.http.call('getSeal', { ...options, query });
  }

  seal(query?: QueryOf<'seal'>, options?: CallOptions): Promise<SealStatus> {
    return this.http.call('seal', { ...options, query });
  }

  rotateKey(options?: CallOptions): Promise<ResponseOf<'rotateKey'>> {
    return this.http.call('rotateKey', options);
  }

  exportTenant(query?: Partial<QueryOf<'exportTenant'>>, options?: CallOptions): AsyncGenerator<Uint8Array> {
    return this.download('exportTenant', { ...options, query });
  }

  exportLog(query?: Partial<QueryOf<'exportLog'>>, options?: CallOptions): AsyncGenerator<Uint8Array> {
    return this.download('exportLog', { ...options, query });
  }

  verifyTenant(body: BodyInput<'verifyTenant'> = {}, options?: CallOptions): Promise<Verification> {
    return this.http.call('verifyTenant', { ...patient, ...options, body });
  }

  verifyLog(body: BodyInput<'verifyLog'> = {}, options?: CallOptions): Promise<Verification> {
    return this.http.call('verifyLog', { ...patient, ...options, body });
  }

  backup(options?: CallOptions): AsyncGenerator<Uint8Array> {
    return this.download('backup', { ...options });
  }

  releaseTask(task: string, options?: CallOptions): Promise<TaskView> {
    return this.http.call('releaseTask', { ...options, params: { task } });
  }

  releaseAll(options?: CallOptions): Promise<ResponseOf<'releaseAll'>> {
    return this.http.call('releaseAll', { ...patient, ...options });
  }

  /** A dry run, unless `dryRun` is false. Resolves to the totals, with every stream that was found. */
  async erase(
    body: BodyInput<'erase'>,
    { onProgress, ...options }: CallOptions & { onProgress?: (progress: ErasureProgress) => void } = {},
  ): Promise<ErasureProgress> {
    const decoder = new TextDecoder();
    const found = new Map<string, number>();
    let text = '';
    for await (const chunk of this.download('erase', { ...options, body })) {
      const lines = (text + decoder.decode(chunk, { stream: true })).split('\n');
      text = lines.pop() ?? '';
      for (const line of lines) {
        const progress = JSON.parse(line) as ErasureProgress;
        for (const { stream, records } of progress.found) found.set(stream, (found.get(stream) ?? 0) + records);
        if (progress.done) return { ...progress, found: [...found].map(([stream, records]) => ({ stream, records })) };
        onProgress?.(progress);
      }
    }
    throw cutShort();
  }

  /** Reads only as fast as its consumer. */
  private async *download(name: keyof typeof auditRoutes, call: Call): AsyncGenerator<Uint8Array> {
    const { body, watchdog } = await this.http.open(name, call, 'application/x-ndjson');
    const reader = body.getReader();
    try {
      for (;;) {
        const chunk = await watchdog.within(silenceMs, reader.read()).catch(() => undefined);
        call.signal?.throwIfAborted();
        if (!chunk) throw cutShort();
        if (chunk.done) return;
        yield chunk.value;
      }
    } finally {
      watchdog.release();
      await reader.cancel().catch(() => undefined);
    }
  }
}
