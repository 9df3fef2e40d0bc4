import { setImmediate } from 'node:timers';
import { closedError } from '../guards.js';
import { LogUnavailableError } from '../log.js';

export interface Size {
  count: number;
  bytes: number;
}

interface Group<Request, Result> {
  requests: Request[];
  keys: Set<string>;
  size: Size;
  result: Promise<Result>;
  settle: (result: Promise<Result>) => void;
}

/**
 * Runs one group of requests at a time, and gathers those that arrive meanwhile into the next. A request never joins
 * a group that has started, so it sees everything that was committed before it was made.
 */
export class GroupQueue<Request, Result> {
  private readonly groups: Group<Request, Result>[] = [];
  private readonly queued: Size = { count: 0, bytes: 0 };
  private running: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly run: (requests: Request[]) => Promise<Result>,
    private readonly bounds: { group: Size; queue: Size },
  ) {}

  /** Gives the group's result, and the request's index in it. Requests with one `key` never share a group. */
  async submit(request: Request, size: Size, key?: string): Promise<{ result: Result; index: number }> {
    if (this.closed) throw closedError();
    if (this.groups.length > 0 && !fits(this.queued, size, this.bounds.queue)) {
      throw new LogUnavailableError('The log is overloaded: too much is waiting for the database');
    }
    const group = this.groupFor(size, key);
    const index = group.requests.push(request) - 1;
    if (key !== undefined) group.keys.add(key);
    add(group.size, size, 1);
    add(this.queued, size, 1);
    this.running ??= this.runAll();
    return { result: await group.result, index };
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.running;
  }

  private groupFor(size: Size, key: string | undefined): Group<Request, Result> {
    const last = this.groups.at(-1);
    if (last && fits(last.size, size, this.bounds.group) && (key === undefined || !last.keys.has(key))) return last;
    let settle: Group<Request, Result>['settle'] = () => undefined;
    const result = new Promise<Result>((resolve) => (settle = resolve));
    const group = { requests: [], keys: new Set<string>(), size: { count: 0, bytes: 0 }, result, settle };
    this.groups.push(group);
    return group;
  }

  private async runAll(): Promise<void> {
    // Requests that were read from the network in this turn of the event loop go together.
    await new Promise((resolve) => setImmediate(resolve));
    for (let group = this.groups.shift(); group; group = this.groups.shift()) {
      add(this.queued, group.size, -1);
      const result = this.run(group.requests);
      await result.catch(() => undefined);
      // The next group is sent first, so that the database works while these callers carry on.
      if (this.groups.length > 0) setImmediate(group.settle, result);
      else group.settle(result);
    }
    this.running = undefined;
  }
}

function fits(used: Size, more: Size, bound: Size): boolean {
  return used.count + more.count <= bound.count && used.bytes + more.bytes <= bound.bytes;
}

function add(total: Size, size: Size, sign: 1 | -1): void {
  total.count += sign * size.count;
  total.bytes += sign * size.bytes;
}
