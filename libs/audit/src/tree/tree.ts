// The Merkle tree of RFC 9162, section 2.1. Hashes are lowercase hex.
import { hash } from 'node:crypto';

export const leafHash = (leaf: string): string => hash('sha256', `\0${leaf}`);

export const nodeHash = (left: string, right: string): string =>
  hash('sha256', Buffer.from(`01${left}${right}`, 'hex'));

/** The leaves from `start` up to, but not including, `end`. */
export type Range = readonly [start: number, end: number];

export function powerOfTwoWithin(count: number): number {
  let power = 1;
  while (power * 2 <= count) power *= 2;
  return power;
}

/** The full subtrees that make up one of the tree's nodes, largest first. */
export function fullSubtrees([start, end]: Range): Range[] {
  if (start >= end) return [];
  const split = start + powerOfTwoWithin(end - start);
  return [[start, split], ...fullSubtrees([split, end])];
}

/** The hash of a node, from those of its full subtrees. */
export const joinSubtrees = (hashes: readonly string[]): string =>
  hashes.length === 0 ? hash('sha256', '') : hashes.reduceRight((right, left) => nodeHash(left, right));

/** A tree that can grow and give its root. It keeps only its frontier: the hashes of its full subtrees. */
export class Tree {
  readonly frontier: string[];

  constructor(
    public size = 0,
    frontier: readonly string[] = [],
  ) {
    this.frontier = [...frontier];
  }

  get root(): string {
    return joinSubtrees(this.frontier);
  }

  /** `completed` is told of each full subtree that ends with this leaf. */
  add(leaf: string, completed?: (range: Range, hash: string) => void): void {
    const end = ++this.size;
    let node = leaf;
    for (let width = 1; ; width *= 2) {
      completed?.([end - width, end], node);
      if (end % (width * 2) !== 0) break;
      node = nodeHash(this.frontier.pop() ?? '', node);
    }
    this.frontier.push(node);
  }
}
