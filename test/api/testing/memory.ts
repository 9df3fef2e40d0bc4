import { readFileSync } from 'node:fs';
import { expect } from '@jest/globals';

/** The heap that Node gives itself in a container of 512 MB. */
export const smallHeap = { NODE_OPTIONS: '--max-old-space-size=256' };

/** The process never held 512 MB. Only Linux keeps that figure; elsewhere the heap's limit is the whole check. */
export function expectWithinCap(pid: number) {
  if (process.platform !== 'linux') return;
  const peakKiB = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  expect(peakKiB).toBeLessThan(512 * 1024);
}
