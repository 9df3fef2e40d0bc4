import { Rejection, type Answer } from '@runledger/ledger';
import type { Wish } from '../actors/people.js';
import type { World } from '../world/world.js';

/** Longer than a workspace claim is left to a claimant who may have crashed, whatever the clocks' skew. */
const claimGraceMs = 4000;

/** Sends a request with nothing else moving, so that it meets the very log that the view was read from. */
export async function probe<Value>(world: World, { what, request }: Wish<Value>): Promise<Answer<Value>> {
  world.tell(`undisturbed: ${what}`);
  const answer = await request(world.steady);
  if (!(answer instanceof Rejection)) return answer;
  world.note(`refused ${answer.code}`, `it is refused: ${answer.code}`);
  // No view shows a claim that has not become a run yet. It names no run, and lapses in a moment.
  if (answer.code !== 'workspace_busy' || answer.particulars.runId !== undefined) return answer;
  world.waitUntil(world.nowMs + claimGraceMs);
  return request(world.steady);
}
