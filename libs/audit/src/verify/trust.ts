import { Rejection, type Answer } from '@runledger/ledger';
import type { SealStatus } from '@runledger/protocol';
import { parseCheckpoint, type Checkpoint } from '../notes/checkpoint.js';
import { VerifierKey } from '../notes/signed-note.js';
import { isConsistent } from '../tree/proofs.js';
import type { Trust } from './checkpoints.js';

/** Reads the texts of keys and of a checkpoint. */
export function parseTrust(given: { keys: readonly string[]; checkpoint?: string }): Answer<Trust> {
  const keys = given.keys.flatMap((text) => VerifierKey.parse(text) ?? []);
  if (keys.length < given.keys.length)
    return new Rejection(
      400,
      'key_invalid',
      'A public key looks like runledger/LOG+ID+KEY, as `runledger key show` prints it.',
    );
  if (given.checkpoint === undefined) return { keys };
  const kept = parseCheckpoint(given.checkpoint);
  if (kept) return { keys, kept };
  return new Rejection(400, 'checkpoint_invalid', 'That is not a checkpoint, as `runledger seal` prints it.');
}

/** Whether a server's latest checkpoint is signed, and proved to have grown from a kept one. No record is read. */
export function extendsKept(kept: Checkpoint, latest: SealStatus['latest']): boolean {
  const grown = latest && parseCheckpoint(VerifierKey.parse(latest.key)?.open(latest.checkpoint) ?? '');
  return grown?.origin === kept.origin && isConsistent(kept, grown, latest?.consistency ?? []);
}
