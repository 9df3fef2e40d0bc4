import { isDecision, view, type Entry } from '@runledger/domain';
import { Rejection, type Answer, type Ledger } from '@runledger/ledger';
import { caseFormat, caseSchema, type Case } from '@runledger/protocol';
import { readMoment } from '../moment.js';
import { knownRules } from '../policies.js';
import { replayEntries } from '../replay.js';

/** A task's `data`, which holds no free text, with the answers that it gives today as the expectations. */
export async function readCase(ledger: Ledger, tenant: string, taskId: string, at?: string): Promise<Answer<Case>> {
  const moment = await readMoment(ledger, tenant, taskId, at);
  if (moment instanceof Rejection) return moment;
  const { snapshot, entries, context, rules } = moment;
  const rulesById = await knownRules(ledger);
  const used = new Set([rules.id, ...entries.filter(isDecision).map(({ data }) => data.basis.rules)]);
  const { status, presentation, retry, resume, next } = view(rules, snapshot.task, context);

  return caseSchema.parse({
    format: caseFormat,
    task: taskId,
    expect: {
      status,
      presentation: { state: presentation.state, reason: presentation.reason, stuck: presentation.stuck },
      retry: { allowed: retry.allowed, strategy: retry.strategy, reason: retry.reason },
      resume: { runId: resume.runId, usable: resume.usable, reason: resume.reason, skipped: resume.skipped },
      next: next && { actor: next.actor, action: next.action },
      replays: replayEntries(taskId, entries, rulesById).mismatches.length === 0,
    },
    rules: rules.id,
    policies: Object.fromEntries([...used].flatMap((id) => (rulesById(id) ? [[id, rulesById(id)?.policy]] : []))),
    context,
    records: withoutNames(entries),
  });
}

/** A service may give a person's address as `onBehalfOf`, and a case is made to be passed around. */
function withoutNames(entries: readonly Entry[]): unknown {
  const aliases = new Map<unknown, string>();
  return JSON.parse(JSON.stringify(entries), (key, value: unknown) => {
    if (key !== 'onBehalfOf') return value;
    if (!aliases.has(value)) aliases.set(value, `person-${aliases.size + 1}`);
    return aliases.get(value);
  });
}
