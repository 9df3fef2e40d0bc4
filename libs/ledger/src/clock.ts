import type { Time } from '@runledger/domain';
import type { Head } from '@runledger/log';

export type Clock = () => Time;

export const systemClock: Clock = () => new Date().toISOString();

/** Recorded time never decreases within a stream, whatever the clocks of its writers say. */
export function timeAfter(clock: Clock, head: Head | null): Time {
  const now = clock();
  return head && head.recordedAt > now ? head.recordedAt : now;
}
