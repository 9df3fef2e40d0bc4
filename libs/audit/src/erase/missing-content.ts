import { isErasure } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';

/** Follows one stream, and keeps the revisions that lack their content until an erasure record accounts for them. */
export class MissingContent {
  /** Ascending runs of consecutive revisions, since plain output is erased by the million. */
  private runs: { first: number; last: number }[] = [];

  get first(): number | undefined {
    return this.runs[0]?.first;
  }

  static matters({ header, content, commitment }: Pick<ChainedRecord, 'header' | 'content' | 'commitment'>): boolean {
    return (commitment !== null && content === null) || isErasure(header);
  }

  add({ header, data, content, commitment }: Pick<ChainedRecord, 'header' | 'data' | 'content' | 'commitment'>): void {
    if (isErasure(header) && Array.isArray(data?.revisions)) this.explain(data.revisions);
    if (commitment !== null && content === null) keep(this.runs, header.revision, header.revision);
  }

  private explain(revisions: unknown[]): void {
    const descending = revisions.filter((item): item is number => Number.isInteger(item)).sort((a, b) => b - a);
    const left: typeof this.runs = [];
    for (const { first, last } of this.runs) {
      let from = first;
      for (let named; (named = descending.at(-1)) !== undefined && named <= last; descending.pop()) {
        if (named > from) keep(left, from, named - 1);
        from = Math.max(from, named + 1);
      }
      if (from <= last) keep(left, from, last);
    }
    this.runs = left;
  }
}

function keep(runs: { first: number; last: number }[], first: number, last: number): void {
  const newest = runs.at(-1);
  if (newest?.last === first - 1) newest.last = last;
  else runs.push({ first, last });
}
