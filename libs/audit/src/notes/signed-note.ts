// Signed notes with Ed25519 keys: c2sp.org/signed-note.
import { createPublicKey, hash, sign, verify, type KeyObject } from 'node:crypto';

const ed25519 = 0x01;
const idBytes = 4;
const dash = '— ';

/** A named public key. Its text is `NAME+ID+KEY`, the form that an auditor is given. */
export class VerifierKey {
  readonly text: string;
  private readonly id: Buffer;

  constructor(
    readonly name: string,
    private readonly publicKey: KeyObject,
  ) {
    const typed = Buffer.from([ed25519, ...Buffer.from(publicKey.export({ format: 'jwk' }).x ?? '', 'base64url')]);
    this.id = hash('sha256', Buffer.concat([Buffer.from(`${name}\n`), typed]), 'buffer').subarray(0, idBytes);
    this.text = `${name}+${this.id.toString('hex')}+${typed.toString('base64')}`;
  }

  static parse(text: string): VerifierKey | undefined {
    const [, name, encoded] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(text) ?? [];
    if (name === undefined || encoded === undefined) return undefined;
    const x = Buffer.from(encoded, 'base64').subarray(1).toString('base64url');
    const key = new VerifierKey(name, createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } }));
    return key.text === text ? key : undefined;
  }

  /** The note's text, if this key signed it. Other signatures, such as a witness's, are passed over. */
  open(note: string): string | undefined {
    const split = note.lastIndexOf('\n\n') + 1;
    const text = note.slice(0, split);
    const isSigned = note
      .slice(split + 1)
      .split('\n')
      .some((line) => {
        const signature = Buffer.from(line.slice(line.lastIndexOf(' ') + 1), 'base64').subarray(idBytes);
        return line === this.signatureLine(signature) && verify(null, Buffer.from(text), this.publicKey, signature);
      });
    return isSigned ? text : undefined;
  }

  signatureLine(signature: Buffer): string {
    return `${dash}${this.name} ${Buffer.concat([this.id, signature]).toString('base64')}`;
  }
}

export class Signer {
  readonly key: VerifierKey;

  constructor(
    name: string,
    private readonly privateKey: KeyObject,
  ) {
    this.key = new VerifierKey(name, createPublicKey(privateKey));
  }

  /** `text` ends with a newline. */
  sign(text: string): string {
    return `${text}\n${this.key.signatureLine(sign(null, Buffer.from(text), this.privateKey))}\n`;
  }
}
