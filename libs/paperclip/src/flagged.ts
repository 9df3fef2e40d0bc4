import type { Flagged, ImportFlag } from '@runledger/protocol';

/** Counts a record's flags, and remembers the first row that had each. */
export function countFlags(flagged: Flagged, flags: readonly ImportFlag[], ref: string): void {
  for (const flag of flags) {
    const known = flagged.find((other) => other.flag === flag);
    if (known) known.count++;
    else flagged.push({ flag, count: 1, first: ref });
  }
}
