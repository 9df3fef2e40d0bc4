import { streamName, type Log } from '@runledger/log';
import type { Author } from '@runledger/protocol';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock.js';
import { FollowedStream } from '../streams/followed-stream.js';
import { textAt } from '../streams/texts.js';

/** A run id is reserved in a stream of its own, which makes it unique in the tenant and names its task for ever. */
export class RunIds {
  // With `max`, the cache would allocate all of its slots at once.
  private readonly tasks = new LRUCache<string, string>({ maxSize: 100_000, sizeCalculation: () => 1 });

  constructor(private readonly store: { log: Log; clock: Clock }) {}

  async taskOf(tenant: string, runId: string): Promise<string | undefined> {
    const name = streamName('run', tenant, runId);
    if (!this.tasks.has(name)) await this.follow(tenant, name).refresh();
    return this.tasks.get(name);
  }

  /** False if the id belongs to another task. */
  async reserve(tenant: string, runId: string, taskId: string, author: Author): Promise<boolean> {
    const name = streamName('run', tenant, runId);
    if (!this.tasks.has(name))
      await this.follow(tenant, name).tryAppend(0, { type: 'run.reserved', author, data: { taskId } });
    return this.tasks.get(name) === taskId;
  }

  private follow(tenant: string, name: string): FollowedStream {
    return new FollowedStream(this.store, name, tenant, ({ data }) =>
      this.tasks.set(name, textAt(data, 'taskId') ?? undefined),
    );
  }
}
