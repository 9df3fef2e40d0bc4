import { appendEvents, Rejection, type Caller } from '@runledger/ledger';
import type { PrpEvent } from '@runledger/protocol';
import { ask } from '../world/network.js';
import type { AgentProcess } from '../world/reality.js';
import type { Actor } from '../world/scheduler.js';
import { callerOf, type World } from '../world/world.js';
import { event, failure, result, terminal, unfinishedResult, usage, type Draft } from './events.js';

/** An agent's process. It outlives its controller, and does not know when its run has ended. */
export class Runner {
  private readonly caller: Caller;
  private readonly freeIds: boolean;
  private readonly warm: boolean;
  private readonly outbox: PrpEvent[] = [];
  private acknowledged = 0;
  private inTurn = false;

  constructor(
    private readonly world: World,
    private readonly process: AgentProcess,
  ) {
    const { id: runId, attempt } = process.started.run;
    const { controllerId } = process.claim;
    this.caller = world.dice.chance(0.7)
      ? { ...callerOf('runner', controllerId), runner: { taskId: process.taskId, runId, attempt } }
      : callerOf('controller', controllerId);
    this.freeIds = world.dice.chance(0.2);
    this.warm = process.claim.mode === 'native' && world.dice.chance(0.1);
  }

  async work(): Promise<void> {
    const { world, process } = this;
    await this.breathe();
    const { resume, messages } = process.started;
    process.session = resume.checkpoint?.providerSessionId ?? world.newId('session');
    if (this.warm) this.say(event('run.attached'));
    this.sayNatively(event('session.started', { providerSessionId: process.session }));
    if (world.mishap(0.15)) await this.breathe();
    for (const { body } of messages) world.reality.bodiesSeen.add(body);
    this.sayNatively({ ...event('turn.started'), turnId: process.name });
    this.inTurn = true;

    for (let deeds = world.calm ? 0 : world.dice.between(0, 2); deeds > 0; deeds--) {
      await this.breathe();
      if (world.dice.chance(world.temper.action)) await this.act();
      else if (world.dice.chance(0.25)) await this.inquire();
      else this.sayNatively(event('item.delta', { text: 'Thinking.' }), usage(10 * this.outbox.length));
    }
    await this.conclude();
  }

  /** A native runner acts only once the ledger has acknowledged that it is about to. A legacy one just acts. */
  private async act(): Promise<void> {
    const executionId = `call${this.process.effects.length + 1}`;
    this.sayNatively(event('tool.execution.started', { executionId, name: 'shell' }));
    await this.flush();
    this.process.effects.push(executionId);
    this.world.tell(`${this.process.name} has a side effect`);
    if (this.world.dice.chance(0.6)) await this.breathe(2);
    this.sayNatively(event('tool.execution.completed', { executionId, name: 'shell', status: 'completed' }));
  }

  private async inquire(): Promise<void> {
    const requestId = this.world.newId('q');
    const type = this.world.dice.pick(['permission', 'input']);
    this.sayNatively(event('runtime_request.created', { request: { requestId, type, prompt: 'May I?' } }));
    for (let turns = 0; turns < 3 && !this.process.answered.has(requestId); turns++) await this.breathe();
    if (this.process.answered.has(requestId)) this.sayNatively(event('runtime_request.resolved', { requestId }));
    else if (this.world.dice.chance(0.3)) this.sayNatively(event('runtime_request.expired', { requestId }));
  }

  private async conclude(): Promise<void> {
    const { world, process } = this;
    if (!world.calm) await this.breathe();
    process.finished = true;
    if (world.mishap(world.temper.processDeath / 2)) {
      this.say(...failure(world.dice));
    } else {
      this.say(...(world.mishap(1 - world.temper.completion) ? unfinishedResult(world.dice) : [result('done')]));
      if (world.mishap(0.3)) await this.breathe();
      this.say(terminal('succeeded'));
    }
    await this.flush();
    process.signedOff = true;
    process.alive = false;
  }

  /** Sends what it has said and lets others move. This is where it can die. */
  private async breathe(peril = 1): Promise<void> {
    const { world, process } = this;
    await this.flush();
    await world.scheduler.turn(process.taskId, process);
    if (!world.mishap(world.temper.processDeath * peril)) return;
    process.alive = false;
    world.tell(`${process.name} dies`);
    if (this.inTurn && world.dice.chance(0.4)) world.scheduler.launch(() => this.lastWords());
    await world.scheduler.turn(process.taskId, process);
  }

  /** What it had written but not sent is relayed after its death, at any moment. */
  private async lastWords(): Promise<void> {
    const { world, process } = this;
    const call = event('tool.execution.started', { executionId: 'unsent', name: 'shell' });
    this.sayNatively(...world.dice.pick([[call], [call], [usage(1000)], [result('done'), terminal('succeeded')]]));
    if (this.acknowledged === this.outbox.length) return;
    const relay = { name: `the relay of ${process.name}`, alive: true };
    await world.scheduler.stall(world.dice.between(0, 8));
    await this.send(this.outbox.slice(this.acknowledged), relay);
  }

  private sayNatively(...drafts: Draft[]): void {
    if (this.process.claim.mode === 'native') this.say(...drafts);
  }

  private say(...drafts: Draft[]): void {
    const { sourceInstanceId, sessionId } = this.process.claim;
    const runId = this.process.started.run.id;
    for (const draft of drafts) {
      const sourceSeq = this.outbox.length + (this.warm ? 41 : 1);
      this.outbox.push({
        schema: 'paperclip.prp.event.v1',
        schemaVersion: 1,
        sourceEventId: this.freeIds ? this.world.newId('event') : `${sourceInstanceId}:${runId}:${sourceSeq}`,
        sourceSeq,
        sourceInstanceId,
        sourceKind: 'runner',
        runId,
        normalizedSessionId: sessionId,
        priority: 1,
        emittedAt: this.world.clock(),
        ...draft,
      });
    }
  }

  private async flush(): Promise<void> {
    const { world, outbox } = this;
    if (this.acknowledged === outbox.length) return;
    if (world.fault(world.temper.networkFault)) await this.overtake();
    const overlap = this.acknowledged > 0 && world.fault(world.temper.networkFault) ? 1 : 0;
    const answer = await this.send(outbox.slice(this.acknowledged - overlap));
    if (answer instanceof Rejection) world.fail('honest_requests_accepted', answer.detail);
    this.acknowledged = outbox.length;
  }

  /** The last event gets ahead of those before it, which the ledger has never been sent. */
  private async overtake(): Promise<void> {
    const { world, outbox } = this;
    if (outbox.length - this.acknowledged < 2) return;
    const answer = await appendEvents(world.steady, this.caller, this.process.started.run.id, outbox.slice(-1));
    world.note('reordering', `${this.process.name}: an event overtakes the one before it`);
    if (!(answer instanceof Rejection) || answer.code !== 'native_event_source_gap')
      world.fail('acknowledged_once', `An event after a gap was answered ${JSON.stringify(answer)}.`);
  }

  private send(events: PrpEvent[], sender: Actor = this.process) {
    const runId = this.process.started.run.id;
    return ask(this.world, sender, events.map(({ eventType }) => eventType).join(', '), async (ledger) => {
      const answer = await appendEvents(ledger, this.caller, runId, events);
      if (answer instanceof Rejection) return answer;
      for (const [index, { sourceInstanceId: instanceId, sourceSeq: seq }] of events.entries())
        this.world.reality.acknowledgements.push({ runId, instanceId, seq, cursor: answer.acks[index].cursor });
      return answer;
    });
  }
}
