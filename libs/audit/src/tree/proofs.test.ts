import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { describeConformance, readConformanceFile } from '@runledger/protocol/testing/conformance.js';
import { consistencyNodes, inclusionNodes, isConsistent, isIncluded } from './proofs.js';
import { leafHash, Tree } from './tree.js';

const leaves = Array.from({ length: 35 }, (_, index) => `leaf ${index}`);
const sha256 = (...parts: Buffer[]) => createHash('sha256').update(Buffer.concat(parts)).digest();

/** The RFC's own recursive definition. */
function definedHash(items: string[]): Buffer {
  if (items.length === 0) return sha256();
  if (items.length === 1) return sha256(Buffer.of(0), Buffer.from(items[0]));
  const split = 2 ** Math.ceil(Math.log2(items.length) - 1);
  return sha256(Buffer.of(1), definedHash(items.slice(0, split)), definedHash(items.slice(split)));
}
const hashOf = ([start, end]: readonly number[]) => definedHash(leaves.slice(start, end)).toString('hex');
const headAt = (size: number) => ({ size, root: hashOf([0, size]) });

describe('a tree', () => {
  it('has the root that RFC 9162 defines, at every size and when it goes on from a frontier', () => {
    let tree = new Tree();
    for (const [size, leaf] of leaves.entries()) {
      expect(tree.root).toBe(hashOf([0, size]));
      tree = new Tree(tree.size, tree.frontier);
      tree.add(leafHash(leaf), (range, hash) => expect(hash).toBe(hashOf(range)));
    }
  });

  it('proves each leaf at its own index alone, and each earlier size with its own root alone', () => {
    for (let size = 1; size <= leaves.length; size++) {
      const head = headAt(size);
      for (let index = 0; index < size; index++) {
        const path = inclusionNodes(index, size).map(hashOf);
        const includes = (at: number) => isIncluded(leafHash(leaves[index]), at, head, path);
        expect([includes(index), includes(index + 1)]).toEqual([true, false]);

        const old = headAt(index + 1);
        const proof = consistencyNodes(old.size, size).map(hashOf);
        const grewFrom = (root: string) => isConsistent({ ...old, root }, head, proof);
        expect([grewFrom(old.root), grewFrom(hashOf([1, index + 2]))]).toEqual([true, false]);
      }
    }
  });
});

describeConformance("transparency-dev's proofs", () => {
  const hex = (base64: string | null) => Buffer.from(base64 ?? '', 'base64').toString('hex');
  const checks = {
    inclusion: ({ leafHash, leafIdx, treeSize, root }, path: string[]) =>
      isIncluded(hex(leafHash), leafIdx, { size: treeSize, root: hex(root) }, path),
    consistency: ({ size1, root1, size2, root2 }, path: string[]) =>
      isConsistent({ size: size1, root: hex(root1) }, { size: size2, root: hex(root2) }, path),
  };

  it.each(['inclusion', 'consistency'])('of %s all give their expected result', (kind) => {
    const files = readdirSync(join(process.env.RUNLEDGER_CONFORMANCE_DIR, 'merkle', kind), { recursive: true })
      .map(String)
      .filter((name) => name.endsWith('.json'));
    const wrong = files.filter((name) => {
      const probe = JSON.parse(readConformanceFile(`merkle/${kind}/${name}`));
      return checks[kind](probe, (probe.proof ?? []).map(hex)) === probe.wantErr;
    });
    expect(files.length).toBeGreaterThan(90);
    expect(wrong).toEqual([]);
  });
});
