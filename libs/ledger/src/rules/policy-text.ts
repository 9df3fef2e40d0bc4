import { completePolicy, partialPolicySchema, type Policy } from '@runledger/protocol';
import { parseDocument } from 'yaml';
import { Rejection, type Answer } from '../rejection.js';
import { validate } from '../validate.js';

/** Reads a whole or partial policy. JSON is YAML, so one parser reads both. */
export function parsePolicy(text: string): Answer<Policy> {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error)
    return new Rejection(
      400,
      'invalid_request',
      `The policy is not valid JSON or YAML: ${error.message.replace(/:?\n.*/s, '')}`,
    );
  const partial = validate(partialPolicySchema, document.toJS() ?? {}, 'policy');
  return partial instanceof Rejection ? partial : completePolicy(partial);
}
