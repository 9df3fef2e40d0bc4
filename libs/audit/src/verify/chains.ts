import { commitTo, recordHash, type ChainedRecord } from '@runledger/log';
import { MissingContent } from '../erase/missing-content.js';
import type { Leaf } from '../seal/records.js';
import { Broken } from './fault.js';

interface Chain {
  revision: number;
  hash: string;
  sealed: number;
  /** The hashes of the records after `sealed`, for as long as a seal may yet name one. */
  unsealed: string[];
  missing?: MissingContent;
}

/** Checks each stream's hash chain, its content, and the heads that were sealed. Of a stream that is over it keeps only the name. */
export class Chains {
  readonly counts = { records: 0, streams: 0, withoutContent: 0, sealed: 0 };
  /** False once no more seals can come. Heads can then only be promised ahead of their records. */
  awaitsSeals: boolean;
  private readonly open = new Map<string, Chain>();
  /** Without these a stream could begin again, and one bundle hold two histories of a task. */
  private readonly finished = new Set<string>();
  private promised: Leaf | undefined;

  constructor(private readonly bundle: { log: string; content: boolean; seals: number }) {
    this.awaitsSeals = bundle.seals > 0;
  }

  add(record: ChainedRecord): void {
    const { stream, revision } = record.header;
    const broken = (code: string, detail: string): Broken => new Broken(code, detail, stream, revision);
    if (this.finished.has(stream)) throw broken('record_out_of_place', 'It comes after the end of its stream.');
    const chain = this.open.get(stream) ?? this.begin(stream);
    if (revision > chain.revision + 1) {
      const detail = `It is missing: revision ${revision} stands in its place.`;
      throw new Broken('record_missing', detail, stream, chain.revision + 1);
    }
    if (revision <= chain.revision) throw broken('record_out_of_place', `It comes after revision ${chain.revision}.`);

    const { headerJson, dataJson, commitment, content } = record;
    const hash = recordHash(chain.hash, headerJson, dataJson, commitment);
    if (hash !== record.hash)
      throw broken('record_altered', 'Its hash is not that of its header, data and predecessor.');
    if (content && (!this.bundle.content || commitTo(content) !== commitment))
      throw broken('content_altered', 'Its content is not what was committed to.');
    if (commitment !== null && !content) this.counts.withoutContent++;
    if (this.bundle.content && MissingContent.matters(record)) (chain.missing ??= new MissingContent()).add(record);

    this.counts.records++;
    chain.revision = revision;
    chain.hash = hash;
    if (this.awaitsSeals) chain.unsealed.push(hash);
    if (this.promised?.[0] === stream && this.promised[1] === revision) {
      this.markSealed(chain, this.promised, hash);
      this.promised = undefined;
    }
  }

  /** A seal names a head that has gone by. */
  seal(leaf: Leaf): void {
    const [stream, revision] = leaf;
    const chain = this.open.get(stream);
    if (!chain || revision > chain.revision) throw this.absent(leaf);
    this.markSealed(chain, leaf, chain.unsealed.splice(0, revision - chain.sealed).at(-1));
    if (this.finished.has(stream) && revision === chain.revision) this.open.delete(stream);
  }

  /** A proof names a head that is to come. */
  promise(leaf: Leaf): void {
    if (this.promised) throw this.absent(this.promised);
    this.promised = leaf;
  }

  finish(stream: string): void {
    const chain = this.open.get(stream);
    if (!chain) throw new Broken('record_missing', 'The bundle ends this stream, and has none of it.', stream, 1);
    if (this.promised?.[0] === stream) throw this.absent(this.promised);
    const revision = chain.missing?.first;
    if (revision !== undefined)
      throw new Broken('content_missing', 'Its content is gone, and no erasure record says so.', stream, revision);
    this.finished.add(stream);
    if (chain.sealed === chain.revision || !this.awaitsSeals) this.open.delete(stream);
  }

  finishAll(): void {
    if (this.promised) throw this.absent(this.promised);
    for (const stream of this.open.keys()) this.finish(stream);
  }

  /** Seals are not leaves, so nothing is kept of theirs. */
  exempt(stream: string): void {
    this.open.get(stream)?.unsealed.pop();
    this.counts.sealed++;
  }

  private begin(stream: string): Chain {
    const chain = { revision: 0, hash: this.bundle.log, sealed: 0, unsealed: [] };
    this.open.set(stream, chain);
    this.counts.streams++;
    return chain;
  }

  private markSealed(chain: Chain, [stream, revision, sealedHash]: Leaf, hash: string | undefined): void {
    if (hash !== sealedHash) {
      const which = revision > chain.sealed + 1 ? `This record or one up to revision ${revision}` : 'This record';
      throw new Broken('stream_rewritten', `${which} is not what was sealed.`, stream, chain.sealed + 1);
    }
    this.counts.sealed += revision - chain.sealed;
    chain.sealed = revision;
  }

  private absent([stream, revision]: Leaf): Broken {
    const last = this.open.get(stream)?.revision;
    const detail = `It is missing, though its stream was sealed through revision ${revision}.`;
    return new Broken('record_missing', detail, stream, last === undefined ? revision : last + 1);
  }
}
