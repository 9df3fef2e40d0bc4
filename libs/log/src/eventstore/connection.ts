import { setTimeout as sleep } from 'node:timers/promises';
import {
  AccessDeniedError,
  type BaseOptions,
  type EventStoreDBClient,
  MaxAppendSizeExceededError,
  type ReadAllOptions,
  type ReadStreamOptions,
  type RecordedEvent,
  type ResolvedEvent,
  StreamDeletedError,
  type StreamingRead,
  StreamNotFoundError,
  WrongExpectedVersionError,
} from '@eventstore/db-client';
import { SetupError } from '@runledger/postgres';
import { closedError } from '../guards.js';
import { LogUnavailableError } from '../log.js';
import { type Appended, BatchAppend, type NewEvent } from './batch-append.js';
import { createClient } from './client.js';
import { DamagedStreamError } from './damage.js';
import type { Target } from './target.js';

export interface Timing {
  /** The longest wait for an answer, or for a read's next event. The server gives up on a write after 2 s. */
  callMs: number;
  /** For how long a failed call is sent again, which should outlast an election. */
  retryMs: number;
}

const invalidArgument = 3;
const firstPauseMs = 20;
const longestPauseMs = 500;

/** Single calls to the leader, through one client. */
export class Calls {
  private readonly client: EventStoreDBClient;
  private readonly options: BaseOptions;
  private appends: BatchAppend | undefined;
  private closed = false;

  constructor(
    target: Target,
    private readonly callMs: number,
  ) {
    this.client = createClient(target);
    // A follower may lag, and every read must see every acknowledged append.
    this.options = { credentials: target.credentials, requiresLeader: true };
  }

  /** Null for a conflict. `count` is how many events the stream is expected to hold. */
  async append(stream: string, count: number, events: NewEvent[]): Promise<Appended | null> {
    if (this.closed) throw new Error('The connection was replaced');
    if (!this.appends || this.appends.failure) this.appends = new BatchAppend(this.client, this.options);
    try {
      return await this.inTime(this.appends.append(stream, count, events));
    } catch (error) {
      if (error instanceof WrongExpectedVersionError) return null;
      throw error;
    }
  }

  /** Null when the server knows no such stream. */
  async readStream(stream: string, range: ReadStreamOptions): Promise<RecordedEvent[] | null> {
    try {
      return await this.collect(this.client.readStream(stream, { ...range, ...this.options }));
    } catch (error) {
      if (error instanceof StreamNotFoundError) return null;
      throw error;
    }
  }

  readAll(range: ReadAllOptions): Promise<RecordedEvent[]> {
    return this.collect(this.client.readAll({ ...range, ...this.options }));
  }

  /** Only the call that carries appends would keep the process alive. */
  close(): void {
    this.closed = true;
    this.appends?.close();
  }

  private async collect(read: StreamingRead<ResolvedEvent>): Promise<RecordedEvent[]> {
    const events: RecordedEvent[] = [];
    const ended = new Promise((resolve, reject) => {
      read.on('error', reject).on('end', () => resolve(undefined));
      read.on('data', ({ event }) => event && events.push(event));
    });
    await this.inTime(ended, read);
    return events;
  }

  /** The client's own deadline covers neither reads, BatchAppend nor the search for a node. */
  private inTime<Result>(call: Promise<Result>, read?: StreamingRead<ResolvedEvent>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new NoAnswerError(`No answer in ${this.callMs} ms`));
        // A cancelled read ends as if it were whole, so it is cancelled only now that it has been given up.
        read?.cancel().catch(() => undefined);
      }, this.callMs);
      read?.on('data', () => timer.refresh());
      void call.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

class NoAnswerError extends Error {}

/** Sends a call again until it is answered. The client finds a new leader for its next call, but never retries. */
export class Connection {
  /** Runs before the first call that follows a failure, since another server may be answering by then. */
  checkServer: (calls: Calls) => Promise<void> = () => Promise.resolve();
  private calls: Calls;
  private checked: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly target: Target,
    private readonly timing: Timing,
  ) {
    this.calls = new Calls(target, timing.callMs);
  }

  /** `work` must be safe to repeat. */
  async run<Result>(work: (calls: Calls) => Promise<Result>): Promise<Result> {
    const lastStart = performance.now() + this.timing.retryMs;
    for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
      const { calls } = this;
      try {
        await (this.checked ??= this.checkServer(calls));
        return await work(calls);
      } catch (error) {
        this.checked = undefined;
        const refusal = asRefusal(error);
        if (refusal) throw refusal;
        // The client stays with a node that has gone silent. A new one looks for the leader.
        if (error instanceof NoAnswerError && calls === this.calls && !this.closed) {
          calls.close();
          this.calls = new Calls(this.target, this.timing.callMs);
        }
        if (this.closed) throw closedError();
        if (performance.now() > lastStart) {
          throw new LogUnavailableError(`EventStoreDB is unavailable (${String(error)})`, { cause: error });
        }
      }
      await sleep(pauseMs);
    }
  }

  close(): void {
    this.closed = true;
    this.calls.close();
  }
}

/** The failures that sending again cannot cure. The rest take too many forms to list. */
function asRefusal(error: unknown): Error | undefined {
  if (error instanceof LogUnavailableError) return error;
  if (error instanceof StreamDeletedError) return new DamagedStreamError(error.streamName);
  if (error instanceof AccessDeniedError) {
    return new SetupError(
      'EventStoreDB denied access. Check the user and password in EVENTSTORE_URL, and that the user may read $all, ' +
        "read and write Runledger's streams, and read their metadata.",
    );
  }
  if (error instanceof MaxAppendSizeExceededError) {
    return new SetupError("EventStoreDB's MaxAppendSize is below the 1 MiB that Runledger needs.");
  }
  const isInvalid = error instanceof Error && 'code' in error && error.code === invalidArgument;
  return isInvalid ? new RangeError(`EventStoreDB refused a request: ${error.message}`) : undefined;
}
