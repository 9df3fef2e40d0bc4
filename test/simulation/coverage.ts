import { reasons } from '@runledger/protocol';

/** In how many seeds each decision, refusal, view and mishap occurred. */
export class Coverage {
  readonly seeds = new Map<string, number>();

  add(reached: Iterable<string>): void {
    for (const occurrence of reached) this.seeds.set(occurrence, (this.seeds.get(occurrence) ?? 0) + 1);
  }

  /** The reason codes that nothing gave. */
  get missedReasons(): string[] {
    const words = new Set([...this.seeds.keys()].flatMap((occurrence) => occurrence.split(' ')));
    return Object.keys(reasons).filter((reason) => !words.has(reason));
  }

  table(): string {
    return [...this.seeds.keys()]
      .sort()
      .map((occurrence) => `${String(this.seeds.get(occurrence)).padStart(7)}  ${occurrence}`)
      .join('\n');
  }
}
