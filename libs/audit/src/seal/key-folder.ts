import { createPrivateKey, generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ledgerAuthor } from '@runledger/domain';
import { SetupError } from '@runledger/postgres';
import type { Author } from '@runledger/protocol';
import { appendTo, type Store } from '../append.js';
import { originOf } from '../notes/checkpoint.js';
import { Signer } from '../notes/signed-note.js';
import { keyStream, rotationText } from './records.js';

export const sealKeyFile = 'seal.key';

export const newPrivateKey = (): string =>
  generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }).toString();

/** What the database must not hold: the key that signs checkpoints, and the last checkpoint that it signed. */
export class KeyFolder {
  readonly checkpointFile: string;
  private readonly keyFile: string;

  constructor(
    private readonly store: Store,
    dataDir: string,
  ) {
    this.keyFile = join(dataDir, sealKeyFile);
    this.checkpointFile = join(dataDir, `seal-${store.log.id.slice(0, 16)}.checkpoint`);
  }

  /** The file is read each time, since another process that shares the folder may have replaced it. */
  async signer(): Promise<Signer> {
    return this.signerOf(await readFile(this.keyFile, 'utf8'));
  }

  /** A copy of a key that was rotated in another folder is rotated too, before it signs again. */
  async unretiredSigner(): Promise<Signer> {
    const signer = await this.signer();
    const { records } = await this.store.log.load(keyStream, 0);
    return records.some(({ data }) => data?.from === signer.key.text) ? this.rotate(ledgerAuthor) : signer;
  }

  /** The old key goes only once its successor is on record, so a crash in between costs one more rotation. */
  async rotate(author: Author): Promise<Signer> {
    const old = await this.signer();
    const pem = newPrivateKey();
    const signer = this.signerOf(pem);
    const data = { from: old.key.text, to: signer.key.text, note: old.sign(rotationText(signer.key.text)) };
    await replaceFile(this.keyFile, pem, () => appendTo(this.store, keyStream, { type: 'key.rotated', author, data }));
    return signer;
  }

  async lastSigned(): Promise<string | null> {
    return existsSync(this.checkpointFile) ? readFile(this.checkpointFile, 'utf8') : null;
  }

  keepSigned(checkpoint: string): Promise<void> {
    return replaceFile(this.checkpointFile, checkpoint);
  }

  /** A restore goes back in time on purpose. The checkpoint is kept, as evidence of what was lost. */
  async setSignedAside(): Promise<string | null> {
    if (!existsSync(this.checkpointFile)) return null;
    const aside = `${this.checkpointFile}.until-${this.store.clock().replaceAll(':', '')}`;
    await rename(this.checkpointFile, aside);
    return aside;
  }

  private signerOf(pem: string): Signer {
    try {
      const key = createPrivateKey(pem);
      if (key.asymmetricKeyType === 'ed25519') return new Signer(originOf(this.store.log.id), key);
    } catch {
      // The parser's message names no file.
    }
    throw new SetupError(`${this.keyFile} does not hold an Ed25519 private key as PEM. Restore it from a backup.`);
  }
}

/** The file changes whole or not at all. `whenReady` runs once it is known that the folder can be written. */
async function replaceFile(path: string, text: string, whenReady?: () => Promise<void>): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await whenReady?.();
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
