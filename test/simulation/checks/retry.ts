import { Rejection } from '@runledger/ledger';
import { retry } from '../actors/people.js';
import { inspect } from '../actors/workers.js';
import type { World } from '../world/world.js';
import { probe } from './probe.js';

/** Retry is offered exactly when it is admitted, with the same strategy, and is refused for the reason shown. */
export async function probeRetry(world: World, taskId: string): Promise<void> {
  const { retry: offer, runs } = (await inspect(world, taskId)).view();
  const answer = await probe(world, retry(world, taskId, runs.at(-1)?.id ?? 'none'));
  const agrees =
    answer instanceof Rejection
      ? !offer.allowed && answer.code === offer.reason
      : offer.allowed === !answer.coalesced && (answer.coalesced || answer.strategy === offer.strategy);
  if (!agrees) world.fail('retry_offered_when_admitted', `${JSON.stringify(offer)} met ${JSON.stringify(answer)}.`);
}
