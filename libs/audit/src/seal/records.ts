import { canonicalJson } from '@runledger/protocol';
import { z } from 'zod';
import { hashPattern } from '../tree/proofs.js';
import { leafHash, Tree, type Range } from '../tree/tree.js';

export const sealStream = 'seals';
export const keyStream = 'keys';
export const rulesStream = 'rules';

export const hashSchema = z.string().regex(hashPattern);

/** A stream's head: its name, a revision, and that record's hash. */
export const leafSchema = z.tuple([z.string(), z.int().positive(), hashSchema]);
export type Leaf = z.infer<typeof leafSchema>;

export const hashOfLeaf = (leaf: Leaf): string => leafHash(canonicalJson(leaf));

/** The data of `log.sealed`. It holds the frontier that it began with, so a proof needs no earlier seal. */
export const sealSchema = z.object({
  firstLeaf: z.int().nonnegative(),
  frontier: z.array(hashSchema),
  leaves: z.array(leafSchema).min(1),
  checkpoint: z.string(),
  key: z.string(),
});
export type Seal = z.infer<typeof sealSchema>;

export const sizeAfter = ({ firstLeaf, leaves }: Seal): number => firstLeaf + leaves.length;

export function treeAfter(seal: Seal, completed?: (range: Range, hash: string) => void): Tree {
  const tree = new Tree(seal.firstLeaf, seal.frontier);
  for (const leaf of seal.leaves) tree.add(hashOfLeaf(leaf), completed);
  return tree;
}

/** The data of `key.rotated`. The note is the old key's word that the new one is its successor. */
export const rotationSchema = z.object({ from: z.string(), to: z.string(), note: z.string() });

export const rotationText = (to: string): string => `runledger key rotation\n${to}\n`;
