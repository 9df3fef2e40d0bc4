import type { Log, StoredRecord } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import { headOf, streamPages } from '../paging.js';
import { consistencyNodes, inclusionNodes } from '../tree/proofs.js';
import { fullSubtrees, joinSubtrees, type Range } from '../tree/tree.js';
import { sealSchema, sealStream, sizeAfter, treeAfter, type Seal } from './records.js';

export interface StoredSeal extends Seal {
  revision: number;
  hash: string;
  recordedAt: string;
}

const sealsPerRead = 32;

function toSeal({ header: { revision, recordedAt }, data, hash }: StoredRecord): StoredSeal {
  const seal = sealSchema.safeParse(data).data;
  if (!seal) throw new Error(`Seal ${revision} is malformed. Run \`runledger verify\`.`);
  return { ...seal, revision, hash, recordedAt };
}

export async function readSeal(log: Log, revision: number): Promise<StoredSeal | undefined> {
  const [record] = await log.readRevisions(sealStream, [revision]);
  return record && toSeal(record);
}

export async function newestSeal(log: Log): Promise<StoredSeal | undefined> {
  const head = await headOf(log, sealStream);
  return head ? readSeal(log, head.revision) : undefined;
}

export async function* sealRecords(
  log: Log,
  afterRevision: number,
  throughRevision: number,
): AsyncGenerator<StoredRecord> {
  for await (const page of streamPages(log, sealStream, { afterRevision, throughRevision, limit: sealsPerRead }))
    yield* page;
}

export async function* sealsAfter(log: Log, revision: number): AsyncGenerator<StoredSeal> {
  for await (const record of sealRecords(log, revision, Infinity)) yield toSeal(record);
}

/** Proofs, made from the seals alone: each node is computed again from the seal that completed it. */
export class SealedTree {
  private readonly sizes = new LRUCache<number, number>({ max: 10_000 });
  private readonly nodes = new LRUCache<string, string>({ max: 50_000 });

  constructor(private readonly log: Log) {}

  inclusion(index: number, seal: StoredSeal): Promise<string[]> {
    return this.hashes(inclusionNodes(index, sizeAfter(seal)), seal);
  }

  /** Empty for a size that the seal cannot have grown from. */
  async consistency(oldSize: number, seal: StoredSeal): Promise<string[]> {
    const size = sizeAfter(seal);
    return oldSize > 0 && oldSize < size ? this.hashes(consistencyNodes(oldSize, size), seal) : [];
  }

  private async hashes(nodes: Range[], newest: StoredSeal): Promise<string[]> {
    const hashes = [];
    for (const node of nodes) {
      const parts = [];
      for (const part of fullSubtrees(node))
        parts.push(this.nodes.get(part.join()) ?? (await this.compute(part, newest)));
      hashes.push(joinSubtrees(parts));
    }
    return hashes;
  }

  private async compute(subtree: Range, newest: StoredSeal): Promise<string> {
    let [low, high] = [1, newest.revision];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const size = this.sizes.get(middle) ?? sizeAfter(await this.seal(middle));
      this.sizes.set(middle, size);
      if (size >= subtree[1]) high = middle;
      else low = middle + 1;
    }
    treeAfter(await this.seal(low), (range, hash) => this.nodes.set(range.join(), hash));
    const hash = this.nodes.get(subtree.join());
    if (hash === undefined)
      throw new Error(`Seal ${low} does not follow the seal before it. Run \`runledger verify\`.`);
    return hash;
  }

  private async seal(revision: number): Promise<StoredSeal> {
    const seal = await readSeal(this.log, revision);
    if (!seal) throw new Error(`Seal ${revision} is missing. Run \`runledger verify\`.`);
    return seal;
  }
}
