import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Trust } from '@runledger/audit';
import { Failure } from '../../failure.js';

export interface TrustFlags {
  key?: string[];
  checkpoint?: string;
}

export const keyHelp = 'a public key to trust, or a file of them; may be repeated';
export const checkpointHelp = 'a checkpoint that you kept, which the log must extend';

export async function readTrust({ key = [], checkpoint }: TrustFlags): Promise<Trust> {
  const { parseTrust } = await import('@runledger/audit');
  const texts = await Promise.all(key.map(async (given) => (existsSync(given) ? readFile(given, 'utf8') : given)));
  const trust = parseTrust({
    // An empty file gives one empty key, which is refused: it must not pass for no --key at all.
    keys: texts.flatMap((text) => text.trim().split(/\s+/)),
    checkpoint: checkpoint === undefined ? undefined : await readFile(checkpoint, 'utf8'),
  });
  if ('keys' in trust) return trust;
  throw new Failure(trust.code, trust.detail);
}
