import { ledgerAuthor } from '@runledger/domain';
import { chainAfter } from '@runledger/ledger';
import type { Growth, Position } from '@runledger/log';
import type { Store } from '../append.js';
import { checkpointText, originOf, parseCheckpoint } from '../notes/checkpoint.js';
import { headOf } from '../paging.js';
import { isConsistent } from '../tree/proofs.js';
import { Tree } from '../tree/tree.js';
import type { KeyFolder } from './key-folder.js';
import { hashOfLeaf, sealStream, treeAfter, type Leaf } from './records.js';
import type { SealedHead, SealIndex } from './seal-index.js';
import { newestSeal, readSeal, SealedTree, sealsAfter, type StoredSeal } from './sealed-tree.js';

const recordsPerPage = 20_000;
const leavesPerSeal = 500;
/** Stream names are ASCII. This keeps a seal well within one append of any store. */
const nameBytesPerSeal = 256 * 1024;

/** Turns the heads that changed into seals. Only the holder of the job has one. */
export class Sealer {
  private state: { newest: StoredSeal | undefined; after: Position } | undefined;

  constructor(
    private readonly store: Store,
    private readonly index: SealIndex,
    private readonly keys: KeyFolder,
    private readonly warn: (message: string) => void,
  ) {}

  /** Seals what has been committed so far. A log that has not grown gets no seal. */
  async sealAll(signal?: AbortSignal): Promise<void> {
    const { log } = this.store;
    if ((await headOf(log, sealStream))?.hash !== this.state?.newest?.hash) this.state = undefined;
    const state = (this.state ??= await this.resume(signal));
    while (state && !signal?.aborted) {
      const { streams, position, atEnd } = await log.readGrowth({ after: state.after, limit: recordsPerPage });
      if (position === state.after) return;
      const leaves = await this.newLeaves(streams.filter(({ stream }) => stream !== sealStream));
      for (const batch of batchesOf(leaves)) state.newest = await this.seal(state.newest, batch);
      state.after = position;
      if (atEnd) return this.index.reach({ position, seals: state.newest?.revision ?? 0 });
    }
  }

  /** Undefined if the log is not one that this key may sign. */
  private async resume(signal: AbortSignal | undefined): Promise<Sealer['state']> {
    const { log } = this.store;
    const newest = await newestSeal(log);
    const progress = await this.index.progress();
    const halted = await this.objection(newest);
    if (halted !== null && halted !== progress.halted) this.warn(halted);
    await this.index.halt(halted);
    if (halted !== null) return undefined;

    if (((await readSeal(log, progress.indexed))?.hash ?? null) !== progress.indexedHash) await this.index.clear();
    const { indexed, position } = await this.index.progress();
    for await (const seal of sealsAfter(log, indexed)) {
      if (signal?.aborted) return undefined;
      await this.index.add(seal);
    }
    return { newest, after: position };
  }

  /** Whoever controls the database could otherwise replace the log, and wait for the key to sign theirs. */
  private async objection(newest: StoredSeal | undefined): Promise<string | null> {
    const note = await this.keys.lastSigned();
    if (note === null) return null;
    const signed = parseCheckpoint(note);
    if (signed && newest) {
      const path = await new SealedTree(this.store.log).consistency(signed.size, newest);
      if (isConsistent(signed, treeAfter(newest), path)) return null;
    }
    return (
      `Sealing has stopped: the log does not extend the last checkpoint that was signed, ${this.keys.checkpointFile}. ` +
      'It was altered, or an older copy was put in its place. To accept it as it is, move that file elsewhere.'
    );
  }

  private async newLeaves(grown: Growth[]): Promise<Leaf[]> {
    const sealedHeads = grown.length > 0 ? await this.index.heads(grown.map(({ stream }) => stream)) : undefined;
    const leaves: Leaf[] = [];
    for (const growth of grown) {
      const { stream, to } = growth;
      const sealed = sealedHeads?.get(stream);
      if (sealed && (await this.hashNowAt(sealed, growth)) !== sealed.hash) {
        if (await this.index.refuse(stream))
          this.warn(`${stream} no longer extends its sealed revision ${sealed.revision}, and is not sealed again.`);
      } else if (to.revision > (sealed?.revision ?? 0)) {
        leaves.push([stream, to.revision, to.hash]);
      }
    }
    return leaves;
  }

  /** Only a page that is read again, as after a crash or a restore, needs the store for this. */
  private async hashNowAt({ revision }: SealedHead, { stream, from, to }: Growth): Promise<string | null | undefined> {
    const known = [from, to].find((head) => head.revision === revision);
    return (known ?? (await this.store.log.readRevisions(stream, [revision]))[0])?.hash;
  }

  private async seal(previous: StoredSeal | undefined, leaves: Leaf[]): Promise<StoredSeal> {
    const { log } = this.store;
    const signer = await this.keys.unretiredSigner();
    const tree = previous ? treeAfter(previous) : new Tree();
    const begun = { firstLeaf: tree.size, frontier: [...tree.frontier] };
    for (const leaf of leaves) tree.add(hashOfLeaf(leaf));
    const checkpoint = signer.sign(checkpointText(originOf(log.id), tree));
    const data = { ...begun, leaves, checkpoint, key: signer.key.text };

    const place = { stream: sealStream, tenant: null, head: previous ?? null };
    const record = chainAfter(this.store, place, { type: 'log.sealed', author: ledgerAuthor, data });
    const { outcome } = await log.append(sealStream, previous?.revision ?? 0, [record]);
    if (outcome === 'conflict') throw new Error('Another process sealed the log at the same time.');
    const { revision, recordedAt } = record.header;
    const seal = { ...data, revision, recordedAt, hash: record.hash };
    await this.keys.keepSigned(checkpoint);
    await this.index.add(seal);
    return seal;
  }
}

function* batchesOf(leaves: Leaf[]): Generator<Leaf[]> {
  let batch: Leaf[] = [];
  let bytes = 0;
  for (const leaf of leaves) {
    batch.push(leaf);
    bytes += leaf[0].length;
    if (batch.length < leavesPerSeal && bytes < nameBytesPerSeal) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
