import type { LogPage } from './log.js';
import type { Position, RecordOutline } from './record.js';

/** `last` is the end of the log. A page that was `cutShort` has been looked at only as far as its last record. */
export function toPage<Item extends RecordOutline>(
  records: Item[],
  { after, last, cutShort }: { after: Position; last: Position; cutShort: boolean },
): LogPage<Item> {
  const position = cutShort || after > last ? (records.at(-1)?.position ?? after) : last;
  return { records, position, atEnd: position >= last };
}
