import { Rejection, type Answer, type Caller, type Ledger } from '@runledger/ledger';
import type { BodyOf, ResponseOf } from '@runledger/protocol';
import { nameAuthors } from './authors.js';
import { chooseRules } from './policies.js';

export async function listRules(ledger: Ledger): Promise<ResponseOf<'listRules'>> {
  await ledger.rules.stream.refresh();
  const history = [...ledger.rules.history];
  const named = await nameAuthors(
    ledger,
    history.map(({ author }) => author),
  );
  return { items: history.map((activation) => ({ ...activation, author: named(activation.author) })) };
}

export async function activateRules(
  ledger: Ledger,
  { author }: Caller,
  request: BodyOf<'activateRules'>,
): Promise<Answer<ResponseOf<'activateRules'>>> {
  const rules = await chooseRules(ledger, request);
  if (rules instanceof Rejection) return rules;
  const isInForce = await ledger.rules.activate(author, rules.policy, request.replaces);
  const activation = (await listRules(ledger)).items.findLast(({ id }) => id === rules.id);
  return isInForce && activation
    ? activation
    : new Rejection(409, 'rules_changed', 'Another policy has been activated meanwhile. Look at the diff again.');
}
