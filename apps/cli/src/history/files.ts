import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Policy } from '@runledger/protocol';
import { Failure } from '../failure.js';

export async function readText(file: string): Promise<string> {
  return new TextDecoder().decode(await readFile(file));
}

export async function readPolicy(file: string): Promise<Policy> {
  const { parsePolicy, Rejection } = await import('@runledger/ledger');
  const policy = parsePolicy(await readText(file));
  if (policy instanceof Rejection) throw new Failure('invalid_policy', `${file}: ${policy.detail}`);
  return policy;
}

/** A policy file, or else the id of a policy that has been in force. */
export async function chooseRules(given: string): Promise<{ policy: Policy } | { rules: string }> {
  const isName = /^(current|[0-9a-f]{6,64})$/.test(given) && !existsSync(given);
  return isName ? { rules: given } : { policy: await readPolicy(given) };
}
