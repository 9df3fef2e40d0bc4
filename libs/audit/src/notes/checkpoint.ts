// The text of a checkpoint: c2sp.org/tlog-checkpoint.
import type { TreeHead } from '../tree/proofs.js';

export interface Checkpoint extends TreeHead {
  origin: string;
}

/** Names the log in its checkpoints, and is the name of every key that signs them. */
export const originOf = (logId: string): string => `runledger/${logId}`;

export const checkpointText = (origin: string, { size, root }: TreeHead): string =>
  `${origin}\n${size}\n${Buffer.from(root, 'hex').toString('base64')}\n`;

/** Reads a checkpoint, signed or not, as a person may have saved it. It checks no signature. */
export function parseCheckpoint(note: string): Checkpoint | undefined {
  const [, origin, size, root] = /^\s*(\S+)\s+([1-9]\d{0,14})\s+([A-Za-z0-9+/]{43}=)(?:\s|$)/.exec(note) ?? [];
  if (origin === undefined || size === undefined || root === undefined) return undefined;
  return { origin, size: Number(size), root: Buffer.from(root, 'base64').toString('hex') };
}
