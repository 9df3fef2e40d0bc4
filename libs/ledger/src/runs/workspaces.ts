import type { Time } from '@runledger/domain';
import { streamName, type Log } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock.js';
import { FollowedStream } from '../streams/followed-stream.js';
import { textAt } from '../streams/texts.js';

export interface WorkspaceClaim {
  revision: number;
  at: Time;
  taskId: string;
}

export interface Workspace {
  stream: FollowedStream;
  newest: WorkspaceClaim | null;
}

/** A workspace's stream says which task may take it next. Whether that task holds it is in the task's own stream. */
export class Workspaces {
  private readonly followed = new LRUCache<string, Workspace>({ maxSize: 10_000, sizeCalculation: () => 1 });

  constructor(private readonly store: { log: Log; clock: Clock }) {}

  async read(tenant: string, id: string): Promise<Workspace> {
    const name = streamName('workspace', tenant, id);
    const workspace: Workspace = this.followed.get(name) ?? {
      newest: null,
      stream: new FollowedStream(this.store, name, tenant, ({ header, data }) => {
        workspace.newest = { revision: header.revision, at: header.recordedAt, taskId: textAt(data, 'taskId') ?? '' };
      }),
    };
    this.followed.set(name, workspace);
    await workspace.stream.refresh();
    return workspace;
  }
}
