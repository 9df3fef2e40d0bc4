import type { ReadModelStatus, ResponseOf } from '@runledger/protocol';
import type { readModelRoutes } from '@runledger/protocol/http/read-models.js';
import type { CallOptions } from '../http/transport.js';
import { sleep } from '../http/waiting.js';
import { Area } from './area.js';

const pollMs = 100;

export class ReadModels extends Area implements Record<keyof typeof readModelRoutes, unknown> {
  listReadModels(options?: CallOptions): Promise<ReadModelStatus> {
    return this.http.call('listReadModels', options);
  }

  /** Begins a rebuild of one read model, or of all. `rebuilt` waits for its end. */
  rebuild(projection?: string, options?: CallOptions): Promise<ReadModelStatus> {
    return this.http.call('rebuild', { ...options, body: { projection } });
  }

  /** Resolves once no rebuild is waiting or under way, so that every read model serves the policy in force. */
  async rebuilt({
    onProgress,
    ...options
  }: CallOptions & { onProgress?: (status: ReadModelStatus) => void } = {}): Promise<ReadModelStatus> {
    for (;;) {
      const status = await this.listReadModels(options);
      if (status.items.every(({ rebuild }) => rebuild === null)) return status;
      onProgress?.(status);
      await sleep(pollMs, options.signal);
    }
  }

  reprojectTask(task: string, options?: CallOptions): Promise<ResponseOf<'reprojectTask'>> {
    return this.http.call('reprojectTask', { ...options, params: { task } });
  }
}
