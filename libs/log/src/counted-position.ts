// Positions for the stores that number their records 1, 2, 3 in commit order.
import { startPosition } from './log.js';
import type { Position } from './record.js';

export function toPosition(count: number): Position {
  return count === 0 ? startPosition : String(count).padStart(15, '0');
}

export function toCount(position: Position): number {
  if (!isCountedPosition(position)) throw new RangeError(`${JSON.stringify(position)} is not a position in this log`);
  return Number(position);
}

export function isCountedPosition(text: string): boolean {
  return text === startPosition || /^(?!0+$)\d{15}$/.test(text);
}
