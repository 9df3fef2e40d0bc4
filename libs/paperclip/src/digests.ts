import { sha256Hex } from '@runledger/log';

/** One of Paperclip's writers stores bare hex, and the other puts the algorithm in front. */
export const hasDigest = (canonical: string, digest: string): boolean =>
  sha256Hex(canonical) === digest.replace(/^sha256:/, '');

/**
 * Tells one version of a row from the next, given its masked, canonical parts. It is worked out from the content and
 * never stored, since a stored digest would let erased text be guessed.
 */
export const rowVersion = (data: string, content: string): string => sha256Hex(data + content).slice(0, 32);
