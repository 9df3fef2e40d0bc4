import type { FactInput, FactType, ResponseOf } from '@runledger/protocol';
import { isRefusal } from '../error.js';
import type { Transport } from '../http/transport.js';
import { newId } from '../new-id.js';

export type Decision = ResponseOf<'reportFacts'>['decisions'][number];

/** Numbers a controller's facts about one run, and sends them one at a time. */
export class FactReporter {
  /** A source of its own, so that no other process or attempt can have used its numbers. */
  readonly #sourceInstanceId = newId('facts');
  #sourceSeq = 1;
  #generation: number;
  #queue: Promise<unknown> = Promise.resolve();
  /** Sent, and never answered. It may hold the current number, so it goes again before any other. */
  #inDoubt: string | undefined;

  constructor(
    private readonly transport: Transport,
    readonly runId: string,
    generation: number,
  ) {
    this.#generation = generation;
  }

  /** It rises when a recovery claim of this reporter wins. */
  get generation(): number {
    return this.#generation;
  }

  /** Resolves with what the ledger decided on this fact. */
  report<Type extends FactType>(type: Type, data: FactInput<Type>): Promise<Decision[]> {
    const snapshot = structuredClone(data);
    const turn = this.#queue.then(() => this.#send(type, snapshot));
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  async #send(type: FactType, data: unknown): Promise<Decision[]> {
    const numbered = (): string =>
      JSON.stringify({
        sourceInstanceId: this.#sourceInstanceId,
        sourceSeq: this.#sourceSeq,
        generation: this.#generation,
        type,
        data,
      });
    if (this.#inDoubt !== undefined && this.#inDoubt !== numbered()) {
      await this.#deliver(this.#inDoubt).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
      });
    }
    return this.#deliver(numbered());
  }

  async #deliver(body: string): Promise<Decision[]> {
    try {
      const { decisions } = await this.transport.call('reportFacts', { params: { run: this.runId }, body });
      this.#inDoubt = undefined;
      this.#sourceSeq++;
      const claimed = decisions.findLast(({ type }) => type === 'native.recovery.transition')?.data
        .controllerGeneration;
      if (typeof claimed === 'number') this.#generation = claimed;
      return decisions;
    } catch (error) {
      this.#inDoubt = isRefusal(error) ? undefined : body;
      throw error;
    }
  }
}
