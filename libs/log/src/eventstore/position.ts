import type { Position as Offsets } from '@eventstore/db-client';
import { startPosition } from '../log.js';
import type { Position } from '../record.js';

const digits = 16;

/** The commit and prepare offsets in fixed-width hex, which sorts as they do. */
export function toPosition({ commit, prepare }: Offsets): Position {
  return commit.toString(16).padStart(digits, '0') + prepare.toString(16).padStart(digits, '0');
}

export function toOffsets(position: Position): Offsets {
  return { commit: BigInt(`0x${position.slice(0, digits)}`), prepare: BigInt(`0x${position.slice(digits)}`) };
}

export function isOffsetPosition(text: string): boolean {
  return text === startPosition || (/^[0-9a-f]{32}$/.test(text) && text.slice(0, digits) >= text.slice(digits));
}
