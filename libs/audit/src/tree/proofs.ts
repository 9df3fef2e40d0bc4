// Inclusion and consistency proofs of RFC 9162, sections 2.1.3 and 2.1.4.
import { nodeHash, powerOfTwoWithin, type Range } from './tree.js';

export const hashPattern = /^[0-9a-f]{64}$/;
const isHash = (text: string): boolean => hashPattern.test(text);

/** Walks from the root towards a leaf until `isGoal`. Returns where it stopped, and the siblings passed, deepest first. */
function descend(leaf: number, size: number, isGoal: (node: Range) => boolean): { node: Range; siblings: Range[] } {
  const siblings: Range[] = [];
  let node: Range = [0, size];
  while (!isGoal(node)) {
    const [start, end]: Range = node;
    const split = start + powerOfTwoWithin(end - start - 1);
    siblings.unshift(leaf < split ? [split, end] : [start, split]);
    node = leaf < split ? [start, split] : [split, end];
  }
  return { node, siblings };
}

/** The nodes whose hashes prove that a leaf is in a tree, for `index < size`. */
export const inclusionNodes = (index: number, size: number): Range[] =>
  descend(index, size, ([start, end]) => end - start === 1).siblings;

/** The nodes whose hashes prove that a tree grew from a smaller one, for `0 < oldSize <= size`. */
export function consistencyNodes(oldSize: number, size: number): Range[] {
  const { node, siblings } = descend(oldSize - 1, size, ([, end]) => end === oldSize);
  // A node that begins at 0 is the old root, which the verifier has.
  return node[0] === 0 ? siblings : [node, ...siblings];
}

export interface TreeHead {
  size: number;
  root: string;
}

export function isIncluded(leaf: string, index: number, { size, root }: TreeHead, path: readonly string[]): boolean {
  if (index >= size || !Number.isSafeInteger(size) || ![leaf, ...path].every(isHash)) return false;
  const nodes = inclusionNodes(index, size);
  const climb = (below: string, sibling: string, step: number): string =>
    (nodes[step]?.[0] ?? 0) > index ? nodeHash(below, sibling) : nodeHash(sibling, below);
  return path.length === nodes.length && path.reduce(climb, leaf) === root;
}

export function isConsistent(old: TreeHead, grown: TreeHead, path: readonly string[]): boolean {
  if (old.size === 0 || old.size > grown.size || !Number.isSafeInteger(grown.size)) return false;
  if (old.size === grown.size) return path.length === 0 && old.root === grown.root;
  const nodes = consistencyNodes(old.size, grown.size);
  if (path.length !== nodes.length || ![old.root, ...path].every(isHash)) return false;

  let [oldRoot, root] = [old.root, old.root];
  for (const [step, [, end]] of nodes.entries()) {
    const sibling = path[step] ?? '';
    if (end === old.size) [oldRoot, root] = [sibling, sibling];
    else if (end < old.size) [oldRoot, root] = [nodeHash(sibling, oldRoot), nodeHash(sibling, root)];
    else root = nodeHash(root, sibling);
  }
  return oldRoot === old.root && root === grown.root;
}
