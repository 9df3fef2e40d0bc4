import type { Entry } from '@runledger/domain';
import { watchTask, type Finding } from '@runledger/invariants';
import { defaultTenant, Ledger, parseTaskStream, toEntry, type Caller, type Clock } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';
import type { Author } from '@runledger/protocol';
import { Dice } from '../dice.js';
import { describeRecord } from '../history.js';
import type { Scenario, Temper } from '../scenario.js';
import type { Api } from './network.js';
import { Reality } from './reality.js';
import { Scheduler } from './scheduler.js';
import { WatchedLog } from './store.js';

export const tenant = defaultTenant;

export const callerOf = (kind: Author['kind'], id: string): Caller => ({ tenant, author: { kind, id } });

export interface Failure {
  invariant: string;
  detail: string;
}

/** Everything that one simulation shares. */
export class World {
  readonly log = new WatchedLog((records) => this.committed(records));
  readonly scheduler = new Scheduler((error) => this.fail('no_exception', String((error as Error).stack ?? error)));
  readonly reality = new Reality();
  readonly apis: Api[] = [];
  /** An api process that nothing disturbs, so that a probe's question and its request meet the same log. */
  steady!: Ledger;

  readonly temper: Temper;
  dice: Dice;
  faulty = false;
  /** In calm, agents finish their work and nothing dies. */
  calm = false;

  /** Every record in commit order, and each task's records that have `data`. */
  readonly records: ChainedRecord[] = [];
  readonly entries = new Map<string, Entry[]>();
  /** The decisions, refusals and mishaps that occurred. */
  readonly reached = new Set<string>();
  failure: Failure | undefined;

  nowMs = Date.parse('2030-01-01T00:00:00.000Z');
  private now = new Date(this.nowMs).toISOString();
  readonly clock: Clock = () => this.now;
  /** The invariants that an audit checks on real logs. */
  private readonly watchers = new Map<string, (entry: Entry) => Finding[]>();
  private readonly counters = new Map<string, number>();

  constructor(
    readonly scenario: Scenario,
    readonly history: string[] | undefined,
  ) {
    this.temper = scenario.temper;
    this.dice = new Dice(scenario.seed);
    for (const { id } of scenario.tasks) {
      this.entries.set(id, []);
      this.watchers.set(
        id,
        watchTask(() => scenario.policy),
      );
    }
  }

  /** Whether the network or the store misbehaves now. */
  fault(probability: number): boolean {
    // The dice are thrown either way, so that a step keeps its other choices when its faults are shrunk away.
    return this.dice.chance(probability) && this.faulty;
  }

  /** Whether an agent or a controller has bad luck now. */
  mishap(probability: number): boolean {
    return !this.calm && this.dice.chance(probability);
  }

  async withoutFaults<Value>(work: () => Promise<Value>): Promise<Value> {
    const { faulty } = this;
    this.faulty = false;
    const value = await work();
    this.faulty = faulty;
    return value;
  }

  waitUntil(timeMs: number): void {
    if (timeMs <= this.nowMs) return;
    this.tell(`${(timeMs - this.nowMs) / 1000} s pass`);
    this.nowMs = timeMs;
    this.now = new Date(timeMs).toISOString();
  }

  newId(prefix: string): string {
    const count = (this.counters.get(prefix) ?? 0) + 1;
    this.counters.set(prefix, count);
    return `${prefix}${count}`;
  }

  entriesOf(taskId: string): Entry[] {
    return this.entries.get(taskId) ?? [];
  }

  tell(line: string): void {
    if (!this.failure) this.history?.push(line);
  }

  note(occurrence: string, line: string): void {
    this.reached.add(occurrence);
    this.tell(line);
  }

  /** The first failure stands. The simulation ends with the step that it happened in. */
  fail(invariant: string, detail: string): void {
    this.failure ??= { invariant, detail };
  }

  private committed(records: readonly ChainedRecord[]): void {
    this.records.push(...records);
    const taskId = parseTaskStream(records[0].header.stream)?.taskId;
    if (taskId === undefined) return;
    for (const record of records) {
      const { header, data } = record;
      if (this.history) this.tell(`    ${taskId}@${header.revision} ${describeRecord(record)}`);
      if (!data) continue;
      const entry = toEntry(record);
      this.entriesOf(taskId).push(entry);
      this.reached.add(data.basis ? `${header.type} ${data.reason}` : header.type);
      if (entry.type === 'run.started') this.reached.add(`resume ${entry.data.resume.reason}`);
      if (entry.type === 'run.ended' && entry.data.failure) this.reached.add(`code ${entry.data.failure.code}`);
      for (const { invariant, revision, detail } of this.watchers.get(taskId)?.(entry) ?? [])
        this.fail(invariant, `${taskId}@${revision}: ${detail}`);
    }
  }
}
