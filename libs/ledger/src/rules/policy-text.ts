import { completePolicy, limits, partialPolicySchema, type Policy } from '@runledger/protocol';
import { parse } from 'yaml';
import { Rejection, type Answer } from '../rejection.js';
import { validate } from '../validate.js';

/** Reads a whole or partial policy. JSON is YAML, so one parser reads both. */
export function parsePolicy(text: string): Answer<Policy> {
  if (text.length > limits.policyLength)
    return new Rejection(413, 'request_too_large', `A policy may take at most ${limits.policyLength} characters.`);
  let document: unknown;
  try {
    document = parse(text, { logLevel: 'error' });
  } catch (error) {
    const cause = error instanceof Error ? error.message.replace(/:?\n.*/s, '') : String(error);
    return new Rejection(400, 'invalid_request', `The policy is not valid JSON or YAML: ${cause}`);
  }
  const partial = validate(partialPolicySchema, document ?? {}, 'policy');
  return partial instanceof Rejection ? partial : completePolicy(partial);
}
