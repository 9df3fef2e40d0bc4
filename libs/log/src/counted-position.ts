// Positions for the stores that number their records 1, 2, 3 in commit order.
import { type LogPage, startPosition } from './log.js';
import type { Position, RecordOutline } from './record.js';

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

/** `last` is the end of the log. A page that was `cutShort` has been looked at only as far as its last record. */
export function toPage<Item extends RecordOutline>(
  records: Item[],
  { after, last, cutShort }: { after: Position; last: Position; cutShort: boolean },
): LogPage<Item> {
  const position = cutShort || after > last ? (records.at(-1)?.position ?? after) : last;
  return { records, position, atEnd: position >= last };
}
