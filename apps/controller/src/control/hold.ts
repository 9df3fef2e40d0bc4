import { hostname } from 'node:os';
import type { FactInput, FactReporter, ResponseOf } from '@runledger/client';
import { newId } from '@runledger/client/new-id.js';
import type { runPhases } from '@runledger/protocol';
import type { Leader } from '../processes/family.js';
import type { Context } from './context.js';

type Phase = (typeof runPhases)[number];
type Timing =
  | { type: 'run.startup.step'; data: FactInput<'run.startup.step'> }
  | { type: 'run.phase.timing'; data: FactInput<'run.phase.timing'> };
type Sighting = Pick<Extract<FactInput<'native.restart_observed'>, { host: string }>, 'runner' | 'provider'>;

export const processOf = ({ pid }: Leader): FactInput<'native.local_process_stopped'> => ({
  host: hostname(),
  processPid: pid,
  processGroupId: pid,
});

/** A controller's hold on one run. Every call is refused once another controller has claimed it. */
export class Hold {
  readonly facts: FactReporter;
  #timings: Timing[] = [];

  constructor(
    readonly context: Context,
    readonly taskId: string,
    readonly runId: string,
    generation: number,
  ) {
    this.facts = context.ledger.openReporter(runId, generation);
  }

  get run(): { id: string; generation: number } {
    return { id: this.runId, generation: this.facts.generation };
  }

  tell(event: string, message: string, warning?: boolean): void {
    this.context.tell({ event, message, taskId: this.taskId, runId: this.runId, warning });
  }

  /** Comes before any signal to a run's processes, so that a fenced controller sends none. */
  heartbeat(wait?: { waitMs: number; afterRevision: number }, signal?: AbortSignal): Promise<ResponseOf<'heartbeat'>> {
    return this.context.ledger.heartbeat(this.runId, { generation: this.facts.generation, ...wait }, { signal });
  }

  /** Reports what was found of a run whose controller is gone. Returns the ledger's disposition. */
  async observeRestart(seen: Sighting): Promise<string> {
    const decisions = await this.facts.report('native.restart_observed', {
      restartKind: 'hard',
      controllerId: this.context.controllerId,
      host: hostname(),
      previousController: 'absent',
      ...seen,
    });
    return String(decisions.find(({ type }) => type === 'native.recovery.transition')?.data.runnerDisposition);
  }

  phase(phase: Phase, durationMs: number, ok = true): void {
    this.#timings.push({ type: 'run.phase.timing', data: { phase, durationMs, outcome: ok ? 'ok' : 'failed' } });
  }

  async timed<Value>(phase: Phase, work: () => Promise<Value> | Value): Promise<Value> {
    const began = Date.now();
    let ok = false;
    try {
      const value = await work();
      ok = true;
      return value;
    } finally {
      this.phase(phase, Date.now() - began, ok);
    }
  }

  async step<Value>(
    step: string,
    work: () => Promise<Value> | Value,
    isSkip?: (value: Value) => boolean,
  ): Promise<Value> {
    const began = Date.now();
    let outcome: 'ok' | 'skipped' | 'failed' = 'failed';
    try {
      const value = await work();
      outcome = isSkip?.(value) ? 'skipped' : 'ok';
      return value;
    } finally {
      this.#timings.push({ type: 'run.startup.step', data: { step, durationMs: Date.now() - began, outcome } });
    }
  }

  /** They go together, and after the facts that somebody is waiting for. */
  async reportTimings(): Promise<void> {
    const source = { sourceInstanceId: newId('timings'), generation: this.facts.generation };
    const facts = this.#timings.splice(0).map((timing, index) => ({ ...source, sourceSeq: index + 1, ...timing }));
    if (facts.length > 0) await this.context.ledger.reportFacts(this.runId, facts);
  }
}
