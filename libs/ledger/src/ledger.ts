import type { Log } from '@runledger/log';
import type { Policy } from '@runledger/protocol';
import { Tokens } from './access/tokens.js';
import { systemClock, type Clock } from './clock.js';
import { EventIds } from './ingest/event-ids.js';
import { RuleBook } from './rules/rule-book.js';
import { RunIds } from './runs/run-ids.js';
import { Workspaces } from './runs/workspaces.js';
import { ContextReader } from './streams/context-reader.js';
import { StreamWatch } from './streams/stream-watch.js';
import { TaskReader } from './streams/task-reader.js';
import { TaskWriter } from './streams/task-writer.js';

const settingsMaxAgeMs = 1000;

/** One process's hold on a log: its caches and its write path. Any number of them can share a log. */
export class Ledger {
  readonly rules: RuleBook;
  readonly tokens: Tokens;
  readonly reader: TaskReader;
  readonly contexts: ContextReader;
  readonly writer: TaskWriter;
  readonly runIds: RunIds;
  readonly workspaces: Workspaces;
  readonly eventIds: EventIds;
  readonly watch: StreamWatch;
  private settingsReadAtMs = -Infinity;
  private refreshing: Promise<void> | undefined;

  private constructor(
    readonly log: Log,
    readonly clock: Clock,
  ) {
    this.rules = new RuleBook(this);
    this.tokens = new Tokens(this);
    this.runIds = new RunIds(this);
    this.workspaces = new Workspaces(this);
    this.eventIds = new EventIds(log);
    this.watch = new StreamWatch(log);
    this.reader = new TaskReader(log);
    this.contexts = new ContextReader({
      task: (tenant, taskId) => this.reader.read(tenant, taskId),
      newestClaim: async (tenant, workspace) => (await this.workspaces.read(tenant, workspace)).newest,
    });
    this.writer = new TaskWriter(log, clock, this.reader, this.contexts, () => this.rules.current);
  }

  /** `policy` is given to a new log only. */
  static async open(log: Log, options: { clock?: Clock; policy?: Policy } = {}): Promise<Ledger> {
    const ledger = new Ledger(log, options.clock ?? systemClock);
    await ledger.rules.open(options.policy);
    return ledger;
  }

  /** Tokens and rules may be a second old at most. There is a promise to wait for only when they are older. */
  freshSettings(): Promise<void> | undefined {
    const ageMs = performance.now() - this.settingsReadAtMs;
    if (ageMs < settingsMaxAgeMs / 2) return undefined;
    this.refreshing ??= this.refreshSettings().finally(() => (this.refreshing = undefined));
    if (ageMs >= settingsMaxAgeMs) return this.refreshing;
    // If this early refresh fails, the request that finds the settings too old tries again and reports it.
    this.refreshing.catch(() => undefined);
    return undefined;
  }

  close(): Promise<void> {
    return this.watch.close();
  }

  private async refreshSettings(): Promise<void> {
    const startedAtMs = performance.now();
    await Promise.all([this.tokens.stream.refresh(), this.rules.stream.refresh()]);
    this.settingsReadAtMs = startedAtMs;
  }
}
