import { Ledger, Rejection, type Answer } from '@runledger/ledger';
import { LogUnavailableError } from '@runledger/log';
import type { Actor } from './scheduler.js';
import { connect } from './store.js';
import type { World } from './world.js';

export interface Api {
  name: string;
  alive: boolean;
  ledger: Ledger;
}

export type Request<Value> = (ledger: Ledger) => Promise<Answer<Value>>;

const lost = Symbol('lost');

/** An honest client never earns these. */
const clientFaults = /^(native_event_|idempotency_conflict|invalid_request|forbidden|unknown_generation|task_busy)/;

/** Starts an api process with empty caches, in place of any that had the slot. */
export async function startApi(world: World, slot: number): Promise<void> {
  if (world.apis[slot]) world.apis[slot].alive = false;
  const api = { name: `api${slot + 1}`, alive: true };
  const clock = slot === 0 ? world.clock : () => new Date(world.nowMs + world.temper.clockSkewMs).toISOString();
  const ledger = await world.withoutFaults(() => Ledger.open(connect(world, api), { clock }));
  world.apis[slot] = Object.assign(api, { ledger });
}

/** Sends a request until it is answered. Any copy may be late, doubled or unanswered. The dead hear no answer. */
export async function ask<Value>(world: World, actor: Actor, what: string, request: Request<Value>) {
  const { scheduler, temper } = world;
  while (actor.alive) {
    if (world.fault(temper.networkFault)) {
      scheduler.launch(async () => {
        await scheduler.stall(world.dice.between(0, 12));
        world.note('duplicate', `a copy arrives of what ${actor.name} sent: ${what}`);
        await deliver(world, actor, what, request);
      });
    }
    if (world.fault(temper.networkFault)) {
      world.note('delay', `${actor.name} sends, and the network holds it: ${what}`);
      await scheduler.stall(world.dice.between(1, 8));
    }
    const answer = await deliver(world, actor, what, request);
    if (answer !== lost && !world.fault(temper.networkFault) && actor.alive) return answer;
    world.note('lost reply', `${actor.name} hears no answer`);
    await scheduler.stall(world.dice.between(0, 2));
  }
  return new Promise<never>(() => undefined);
}

async function deliver<Value>(world: World, actor: Actor, what: string, request: Request<Value>) {
  const api = world.dice.pick(world.apis);
  world.tell(`${actor.name} to ${api.name}: ${what}`);
  try {
    const answer = await request(api.ledger);
    if (answer instanceof Rejection) {
      world.note(`refused ${answer.code}`, `${actor.name} is refused: ${answer.code}`);
      if (clientFaults.test(answer.code)) world.fail('honest_requests_accepted', `${what}: ${answer.detail}`);
    }
    return api.alive ? answer : lost;
  } catch (error) {
    if (error instanceof LogUnavailableError) return lost;
    throw error;
  }
}
