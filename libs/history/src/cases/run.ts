import { view, type Context, type Entry } from '@runledger/domain';
import { Rejection, rulesOf, validate, type Answer } from '@runledger/ledger';
import { answersSchema, canonicalJson, caseSchema, isJsonObject, type Policy } from '@runledger/protocol';
import { z } from 'zod';
import { rulesIn } from '../policies.js';
import { replayEntries } from '../replay.js';
import { stepsOf } from '../steps.js';

interface Unmet {
  path: string;
  expected: unknown;
  /** Undefined when the view has no such part. */
  actual: unknown;
}

// Only the fold can say whether these fit, and its answers are checked in their place.
const foldable = caseSchema.extend({
  context: z.custom<Context>(isJsonObject, 'must be an object'),
  records: z.custom<Entry[]>(Array.isArray, 'must be a list'),
});

const invalid = (detail: string): Rejection => new Rejection(400, 'invalid_case', detail);

/** The expectations of a case that are not met under the policy, or else under the one that it was saved with. */
export function runCase(document: unknown, policy?: Policy): Answer<Unmet[]> {
  const saved = validate(foldable, document, 'case');
  if (saved instanceof Rejection) return saved;
  const { task: taskId, records, context, expect } = saved;
  const policies = Object.entries(saved.policies).map(([id, known]) => ({ id, policy: known }));
  const rules = policy ? rulesOf(policy) : rulesIn(policies)(saved.rules);
  if (!rules) return invalid('"rules" names none of the policies in the case.');
  if (Object.keys(expect).length === 0) return invalid('The case expects nothing, so it could never fail.');

  try {
    const answers = answersSchema.parse(view(rules, stepsOf(taskId, records).task, context));
    const replays = replayEntries(taskId, records, rulesIn(policies)).mismatches.length === 0;
    return unmet(expect, { ...answers, replays }, []);
  } catch {
    return invalid('The records or the context of the case are not as they were saved. Edit only "expect".');
  }
}

/** An object expects only the keys that it has. Anything else, a list too, must be equal. */
function unmet(expected: unknown, actual: unknown, path: string[]): Unmet[] {
  if (isJsonObject(expected) && isJsonObject(actual))
    return Object.entries(expected).flatMap(([key, part]) =>
      unmet(part, Object.hasOwn(actual, key) ? actual[key] : undefined, [...path, key]),
    );
  const isMet = actual !== undefined && canonicalJson(expected) === canonicalJson(actual);
  return isMet ? [] : [{ path: path.join('.'), expected, actual }];
}
