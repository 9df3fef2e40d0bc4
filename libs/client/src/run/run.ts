import type { BodyInput, FactInput, FactType, ResponseOf } from '@runledger/protocol';
import { isRefusal, localError } from '../error.js';
import type { CallOptions, Transport } from '../http/transport.js';
import { newId } from '../new-id.js';
import { type EventFields, EventWriter } from '../writer/event-writer.js';
import { type Decision, FactReporter } from './fact-reporter.js';
import { Heartbeat } from './heartbeat.js';
import { type Outcome, resultOf, terminalOf } from './result.js';

export interface RunOptions extends Partial<BodyInput<'startRun'>> {
  agent: string;
  /** How often the ledger hears from this controller, and so how soon a Stop is seen. 0 is never. Default 5 s. */
  heartbeatMs?: number;
}

/** These say that the log holds all that the run did, which is false once the writer has been refused. */
const vouchesForEvents = new Set<FactType>([
  'native.checkpoint_saved',
  'native.controller_checkpoint_saved',
  'native.turn_inventory_reported',
]);
const endsAttempt = new Set<FactType>(['run.failed', 'run.stop_acknowledged', 'native.controller_released']);

/** One attempt of a run, held by a process that is both its controller and its runner. */
export class Run {
  readonly id: string;
  readonly #facts: FactReporter;
  readonly #heartbeat: Heartbeat;
  readonly #interrupted = new AbortController();
  /** Aborted when the work should end. Its reason is a RunledgerError: `stop_requested`, `run_ended` or a refusal. */
  readonly signal: AbortSignal = this.#interrupted.signal;
  #reports: Promise<unknown> = Promise.resolve();
  #finishedWith: string | undefined;

  private constructor(
    transport: Transport,
    /** The ledger's answer: the task, its pending messages and history, the resume source and the runner's token. */
    readonly start: ResponseOf<'startRun'>,
    readonly events: EventWriter,
    heartbeatMs: number,
  ) {
    this.id = start.run.id;
    this.#facts = new FactReporter(transport, this.id, start.run.generation);
    this.#heartbeat = new Heartbeat(transport, this.#facts, heartbeatMs, (reason) => this.#interrupted.abort(reason));
  }

  static async start(transport: Transport, task: string, options: RunOptions, call?: CallOptions): Promise<Run> {
    const { heartbeatMs = 5000, ...given } = options;
    const { id = newId('run'), controllerId = newId('controller') } = given;
    const { sessionId = newId('session'), sourceInstanceId = newId('runner') } = given;
    const body = { ...given, id, controllerId, sessionId, sourceInstanceId };
    const start = await transport.call('startRun', { ...call, params: { task }, body });
    const binding = { runId: start.run.id, sessionId, sourceInstanceId };
    return new Run(transport, start, new EventWriter(transport.withToken(start.runnerToken), binding), heartbeatMs);
  }

  get generation(): number {
    return this.#facts.generation;
  }

  /** Short for `events.write`. */
  write(eventType: string, payload?: object, fields?: EventFields): Promise<void> {
    return this.events.write(eventType, payload, fields);
  }

  /** Records what the controller saw, after every event written so far. Resolves with what the ledger decided. */
  report<Type extends FactType>(type: Type, data: FactInput<Type>): Promise<Decision[]> {
    const snapshot = structuredClone(data);
    const turn = this.#reports.then(() => this.#report(type, snapshot));
    this.#reports = turn.catch(() => undefined);
    return turn;
  }

  /** Records the result and the end of the run. After an outage, call it again with the same outcome. */
  async finish(outcome: Outcome): Promise<void> {
    const fingerprint = JSON.stringify(outcome);
    // A checkpoint that is still on its way must not arrive after the run has ended.
    await this.#reports;
    if (this.#finishedWith === undefined) {
      const result = resultOf(outcome, this.start.task.criteria);
      void this.write('run.result.proposed', result, { priority: 0 });
      void this.write('run.terminal', terminalOf(result), { priority: 0 });
      this.#finishedWith = fingerprint;
    } else if (this.#finishedWith !== fingerprint) {
      throw localError('run_ended', `Run ${this.id} was already finished with another outcome.`);
    }
    this.close();
    await this.events.flush();
  }

  /** Ends the attempt as failed. The defaults are the ones that never let work be repeated by itself. */
  fail(code: string, details: Partial<Omit<FactInput<'run.failed'>, 'code'>> = {}): Promise<Decision[]> {
    const { retryable = false, providerWorkStarted = true } = details;
    return this.report('run.failed', { ...details, code, retryable, providerWorkStarted });
  }

  /** Ends the heartbeats, and records nothing. Ending the run does this by itself. */
  close(): void {
    this.#heartbeat.close();
  }

  async #report<Type extends FactType>(type: Type, data: FactInput<Type>): Promise<Decision[]> {
    // Even if this fact is never delivered its caller has given up the run, and the ledger should hear silence.
    if (endsAttempt.has(type)) this.close();
    try {
      await this.events.flush();
    } catch (error) {
      if (!isRefusal(error) || vouchesForEvents.has(type)) throw error;
      // An action may be among the refused events, so no attempt may follow by itself.
      if (type === 'run.failed') return this.#facts.report(type, { ...data, retryable: false });
    }
    return this.#facts.report(type, data);
  }
}
