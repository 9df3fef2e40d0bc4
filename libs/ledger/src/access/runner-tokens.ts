import { createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { sha256Hex } from '@runledger/log';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { RunnerBinding } from './caller.js';
import type { Tokens } from './tokens.js';

export interface RunnerGrant extends RunnerBinding {
  tenant: string;
  /** The token that started the run. Revoking it revokes this one. */
  issuer: string;
}

const claims = z.tuple([z.string(), z.string(), z.string(), z.int(), z.string()]);
const shape = /^rlr_([\w-]{16})([\w-]+)\.([\w-]{86})$/;

/**
 * A runner's token is its binding, signed. The private key stays in the data folder and the public one is in the log,
 * so every api process accepts every other's tokens with no secret to share.
 */
export class RunnerTokens {
  private readonly verified = new LRUCache<string, RunnerGrant>({ max: 20_000 });

  private constructor(
    private readonly tokens: Tokens,
    private readonly keyId: string,
    private readonly privateKey: KeyObject,
  ) {}

  static async open(tokens: Tokens, privateKey: KeyObject): Promise<RunnerTokens> {
    const publicKey = createPublicKey(privateKey).export({ format: 'der', type: 'spki' }).toString('base64');
    const keyId = sha256Hex(publicKey).slice(0, 16);
    await tokens.registerKey(keyId, publicKey);
    return new RunnerTokens(tokens, keyId, privateKey);
  }

  issue(grant: RunnerGrant): string {
    const { tenant, taskId, runId, attempt, issuer } = grant;
    const binding = Buffer.from(JSON.stringify([tenant, taskId, runId, attempt, issuer]));
    const token = `rlr_${this.keyId}${binding.toString('base64url')}.${sign(null, binding, this.privateKey).toString('base64url')}`;
    this.verified.set(token, grant);
    return token;
  }

  find(token: string): RunnerGrant | undefined {
    return this.verified.get(token) ?? this.verify(token);
  }

  private verify(token: string): RunnerGrant | undefined {
    const [, keyId = '', encoded = '', signature = ''] = shape.exec(token) ?? [];
    const publicKey = this.tokens.publicKeys.get(keyId);
    if (publicKey === undefined) return undefined;
    const binding = Buffer.from(encoded, 'base64url');
    const key = { key: Buffer.from(publicKey, 'base64'), format: 'der', type: 'spki' } as const;
    if (!verify(null, binding, key, Buffer.from(signature, 'base64url'))) return undefined;
    const [tenant, taskId, runId, attempt, issuer] = claims.parse(JSON.parse(binding.toString()));
    const grant = { tenant, taskId, runId, attempt, issuer };
    this.verified.set(token, grant);
    return grant;
  }
}
