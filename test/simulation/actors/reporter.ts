import { heartbeat, Rejection, reportFacts, type Ledger } from '@runledger/ledger';
import type { FactInput, FactType } from '@runledger/protocol';
import { ask } from '../world/network.js';
import type { Controller } from '../world/reality.js';
import { callerOf, type World } from '../world/world.js';

export type Report = { [Type in FactType]: [type: Type, data: FactInput<Type>] }[FactType];

const neverAborted = new AbortController().signal;

/** One controller's line to one run, under the generation that it believes it holds. */
export class Reporter {
  private instanceId: string;
  private sent = 0;

  constructor(
    readonly world: World,
    readonly controller: Controller,
    readonly taskId: string,
    readonly runId: string,
    readonly generation: number,
  ) {
    this.instanceId = world.newId('facts');
  }

  turn(): Promise<void> {
    return this.world.scheduler.turn(this.taskId, this.controller);
  }

  /** Often lets others move first, so that a crash or a race can fall between any two facts. */
  async hesitate(): Promise<void> {
    if (this.world.mishap(0.4)) await this.turn();
  }

  async report(...reports: Report[]) {
    const what = `${this.runId} ${reports.map(([type]) => type).join(', ')}`;
    const answer = await ask(this.world, this.controller, what, this.request(...reports));
    if (answer instanceof Rejection) {
      // A late copy of a refused fact may still take its number, so the next fact comes from a new source.
      this.instanceId = this.world.newId('facts');
      this.sent = 0;
    }
    return answer;
  }

  request(...reports: Report[]) {
    const { runId, instanceId, generation } = this;
    const facts = reports.map(([type, data]) => ({
      sourceInstanceId: instanceId,
      sourceSeq: ++this.sent,
      generation,
      type,
      data,
    }));
    return async (ledger: Ledger) => {
      const answer = await reportFacts(ledger, callerOf('controller', this.controller.name), runId, facts);
      if (answer instanceof Rejection) return answer;
      for (const [index, { sourceSeq: seq }] of facts.entries())
        this.world.reality.acknowledgements.push({ runId, instanceId, seq, cursor: answer.acks[index].cursor });
      return answer;
    };
  }

  beat() {
    const { controller, runId, generation } = this;
    const body = { generation, waitMs: 0, afterRevision: 0 };
    return ask(this.world, controller, `${runId} heartbeat`, (ledger) =>
      heartbeat(ledger, callerOf('controller', controller.name), runId, body, neverAborted),
    );
  }
}
