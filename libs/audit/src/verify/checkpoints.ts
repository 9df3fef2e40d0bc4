import type { ChainedRecord } from '@runledger/log';
import type { Verification } from '@runledger/protocol';
import type { Notice, Opening } from '../bundle/lines.js';
import { originOf, parseCheckpoint, type Checkpoint } from '../notes/checkpoint.js';
import { VerifierKey } from '../notes/signed-note.js';
import { hashOfLeaf, rotationSchema, rotationText, sealSchema, type Leaf } from '../seal/records.js';
import { isConsistent, isIncluded } from '../tree/proofs.js';
import { Tree } from '../tree/tree.js';
import { Broken } from './fault.js';

/** What an auditor brings, having got it from somewhere other than the bundle. */
export interface Trust {
  keys: readonly VerifierKey[];
  kept?: Checkpoint;
}

type Place = Pick<ChainedRecord['header'], 'stream' | 'revision'>;

/** Checks signatures, the growth of the tree, and that it all leads back to what the auditor trusts. */
export class Checkpoints {
  newest: (Checkpoint & NonNullable<Verification['checkpoint']>) | undefined;
  private readonly origin: string;
  private readonly tree = new Tree();
  private readonly trusted: Set<string>;
  private lastKey: VerifierKey | undefined;
  /** The earlier checkpoints that the tree has still to be seen to pass through. */
  private expected: (Checkpoint & { name: string })[];

  constructor(
    { log, lastSigned }: Opening,
    private readonly trust: Trust,
  ) {
    this.origin = originOf(log);
    this.trusted = new Set(trust.keys.map(({ text }) => text));
    const remembered = parseCheckpoint(lastSigned ?? '');
    this.expected = [
      ...(trust.kept ? [{ ...trust.kept, name: 'the kept checkpoint' }] : []),
      ...(remembered ? [{ ...remembered, name: 'the last checkpoint that the server signed' }] : []),
    ];
    const foreign = this.expected.find(({ origin }) => origin !== this.origin);
    if (foreign) throw new Broken('checkpoint_mismatch', `This is not the log of ${foreign.name}, ${foreign.origin}.`);
  }

  /** A seal of a whole log. Returns its leaves. */
  addSeal({ header, data }: ChainedRecord): Leaf[] {
    const seal = sealSchema.safeParse(data).data;
    const invalid = (detail: string): Broken => new Broken('seal_invalid', detail, header.stream, header.revision);
    if (!seal) throw invalid('It is not a seal.');
    if (seal.firstLeaf !== this.tree.size || seal.frontier.join() !== this.tree.frontier.join())
      throw invalid('It does not begin where the seal before it ended.');
    for (const leaf of seal.leaves) this.tree.add(hashOfLeaf(leaf));
    const { size, root } = this.accept(seal.checkpoint, seal.key, header);
    if (size !== this.tree.size || root !== this.tree.root) throw invalid('Its checkpoint is not that of its leaves.');
    this.meet(size, (expected) => expected.root === root);
    return seal.leaves;
  }

  /** A checkpoint of a bundle that has no seals. Its proof leads from the one before it, or from the kept one. */
  addCheckpoint({ note, key, since, path }: NonNullable<Notice['checkpoint']>): void {
    const previous = this.newest;
    const checkpoint = this.accept(note, key);
    if (previous && !isConsistent(previous, checkpoint, path))
      throw new Broken('seal_invalid', 'A checkpoint does not extend the one before it.');
    if (since <= checkpoint.size) this.meet(since, (expected) => isConsistent(expected, checkpoint, path));
    this.meet(checkpoint.size, (expected) => expected.root === checkpoint.root);
  }

  addProof({ leaf, index, path }: NonNullable<Notice['sealed']>): Leaf {
    if (this.newest && isIncluded(hashOfLeaf(leaf), index, this.newest, path)) return leaf;
    throw new Broken(
      'proof_invalid',
      'The proof that it was sealed does not lead to the checkpoint.',
      leaf[0],
      leaf[1],
    );
  }

  addRotation({ header: { stream, revision }, data }: ChainedRecord): void {
    const rotation = rotationSchema.safeParse(data).data;
    if (!rotation || VerifierKey.parse(rotation.from)?.open(rotation.note) !== rotationText(rotation.to))
      throw new Broken('signature_invalid', 'The old key did not sign this rotation.', stream, revision);
    if (this.trusted.has(rotation.from)) this.trusted.add(rotation.to);
  }

  /** The newest checkpoint covers all the others, so it alone needs a trusted key. */
  finish(): void {
    const size = this.newest?.size ?? 0;
    const [unmet] = this.expected;
    if (unmet && unmet.size > size) {
      const detail = `The log ends at size ${size}, before ${unmet.name} at ${unmet.size}. It was cut short, or is an older copy.`;
      throw new Broken('checkpoint_mismatch', detail);
    }
    if (unmet) {
      const detail = `Nothing here links to ${unmet.name}, of size ${unmet.size}. For tasks alone, export with --checkpoint.`;
      throw new Broken('checkpoint_mismatch', detail);
    }
    if (this.trust.keys.length === 0 || (this.newest && this.trusted.has(this.newest.key))) return;
    const signer = this.newest ? `The newest checkpoint is signed by ${this.newest.key}` : 'Nothing here is signed';
    throw new Broken('key_untrusted', `${signer}, and no key that you gave, or that succeeded one, vouches for it.`);
  }

  private accept(note: string, keyText: string, place?: Place): Checkpoint {
    const key = (this.lastKey = this.lastKey?.text === keyText ? this.lastKey : VerifierKey.parse(keyText));
    const checkpoint = parseCheckpoint(key?.open(note) ?? '');
    if (checkpoint?.origin !== this.origin || key?.name !== this.origin)
      throw new Broken(
        'signature_invalid',
        'Its checkpoint is not signed for this log.',
        place?.stream,
        place?.revision,
      );
    this.newest = { ...checkpoint, note, key: keyText };
    return checkpoint;
  }

  private meet(size: number, agrees: (expected: Checkpoint) => boolean): void {
    const forked = this.expected.find((expected) => expected.size === size && !agrees(expected));
    if (forked) throw new Broken('checkpoint_mismatch', `The log differs from ${forked.name}, of size ${size}.`);
    this.expected = this.expected.filter((expected) => expected.size !== size);
  }
}
