/** A stream of choices that follows from a seed alone. */
export class Dice {
  constructor(private state: number) {}

  /** A counter put through an integer mixer, so that neighbouring seeds share nothing. */
  word(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (mixed ^ (mixed >>> 15)) >>> 0;
  }

  chance(probability: number): boolean {
    return this.word() < probability * 2 ** 32;
  }

  /** Both ends included. */
  between(low: number, high: number): number {
    return low + (this.word() % (high - low + 1));
  }

  pick<const Item>(items: readonly Item[]): Item {
    return items[this.word() % items.length];
  }

  weighted<Key extends string>(weights: Record<Key, number>): Key {
    let total = 0;
    for (const key in weights) total += weights[key];
    let left = (this.word() / 2 ** 32) * total;
    for (const key in weights) if ((left -= weights[key]) < 0) return key;
    throw new RangeError('No choice has any weight.');
  }
}
