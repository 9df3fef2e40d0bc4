import type { Rules } from '@runledger/domain';
import { Rejection, rulesOf, type Answer, type Ledger } from '@runledger/ledger';
import { canonicalJson, completePolicy, type PartialPolicy, type Policy } from '@runledger/protocol';

export type RulesById = (id: string) => Rules | undefined;

export const rulesIn =
  (known: readonly Rules[]): RulesById =>
  (id) =>
    known.findLast((rules) => rules.id === id);

/** Another process may just have activated a policy, and decided under it. So call this after reading the records. */
export async function knownRules({ rules }: Ledger): Promise<RulesById> {
  await rules.stream.refresh();
  return rulesIn(rules.history);
}

/** The rules that a request gives or names, or `fallback` if it does neither. */
export async function chooseRules(
  ledger: Ledger,
  { policy, rules: name }: { policy?: PartialPolicy; rules?: string },
  fallback?: Rules,
): Promise<Answer<Rules>> {
  await ledger.rules.stream.refresh();
  const { current, history } = ledger.rules;
  if (policy) return rulesOf(completePolicy(policy));
  if (name === undefined) return fallback ?? current;
  if (name === 'current') return current;
  const [found, ...others] = history.filter(({ id }) => id.startsWith(name));
  if (!found) return new Rejection(404, 'rules_not_found', 'No policy with this id has been in force.');
  const isAmbiguous = others.some(({ id }) => id !== found.id);
  return isAmbiguous ? new Rejection(400, 'invalid_request', 'Several policies begin so. Give more of the id.') : found;
}

interface PolicyChange {
  key: string;
  before: unknown;
  after: unknown;
  /** The earlier policy with this change alone. */
  alone: Policy;
}

export function policyChanges(before: Policy, after: Policy): PolicyChange[] {
  const old = new Map<string, Record<string, unknown>>(Object.entries(before));
  return Object.entries<Record<string, unknown>>(after).flatMap(([section, values]) =>
    Object.entries(values)
      .filter(([name, value]) => canonicalJson(value) !== canonicalJson(old.get(section)?.[name]))
      .map(([name, value]) => ({
        key: `${section}.${name}`,
        before: old.get(section)?.[name],
        after: value,
        alone: { ...before, [section]: { ...old.get(section), [name]: value } },
      })),
  );
}

/** The keys that each make a difference alone. If none does, it takes all of them together. */
export function causesOf(before: Rules, after: Rules, differs: (rules: Rules) => boolean): string[] {
  const changes = policyChanges(before.policy, after.policy);
  const alone = changes.length > 1 ? changes.filter(({ alone: policy }) => differs({ id: after.id, policy })) : [];
  return (alone.length > 0 ? alone : changes).map(({ key }) => key);
}
