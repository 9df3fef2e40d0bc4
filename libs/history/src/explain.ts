import { revisionsOf, verdicts, type Verdict } from '@runledger/domain';
import { Rejection, type Answer, type Ledger } from '@runledger/ledger';
import type { BodyOf, Explanation, Grounds } from '@runledger/protocol';
import { compareRuns } from './comparison.js';
import { firstDivergence } from './diff.js';
import { contextAt, readMoment, viewAt } from './moment.js';
import { chooseRules, knownRules } from './policies.js';
import { stepsOf } from './steps.js';
import { readTimeline } from './timeline.js';

export async function explainTask(
  ledger: Ledger,
  tenant: string,
  taskId: string,
  request: BodyOf<'explainTask'>,
): Promise<Answer<Explanation>> {
  const moment = await readMoment(ledger, tenant, taskId, request.at);
  if (moment instanceof Rejection) return moment;
  const rules = await chooseRules(ledger, request, moment.rules);
  if (rules instanceof Rejection) return rules;
  const { snapshot, context } = moment;

  // A verdict can rest on a decision that a timer has yet to record.
  const describe = ({ reason, evidence, passed }: Verdict<unknown>): Grounds => ({
    reason,
    evidence: revisionsOf(evidence).filter((revision) => revision <= context.revision),
    passed: [...new Set(passed)],
  });
  const { presentation, retry, resume, kept, start } = verdicts(rules, snapshot.task, context);
  const grounds = {
    presentation: describe(presentation),
    retry: describe(retry),
    resume: describe(resume),
    kept: kept ? describe(kept) : null,
    start: describe(start),
  };

  const [task, rulesById] = await Promise.all([viewAt(ledger.log, moment, rules), knownRules(ledger)]);
  const { steps } = stepsOf(taskId, moment.entries);
  const cited = [task.statusVersion, ...Object.values(grounds).flatMap((ground) => ground?.evidence ?? [])];
  const hasOtherRules = request.rules !== undefined || request.policy !== undefined;
  return {
    task,
    at: context.now,
    isCurrent: request.at === undefined && rules.id === ledger.rules.current.id,
    grounds,
    ...(await readTimeline(ledger, snapshot.stream, steps, rulesById, cited)),
    comparison: task.mirror ? await compareRuns(rules, snapshot.task, steps, contextAt(ledger, tenant)) : [],
    divergence: hasOtherRules ? firstDivergence(steps, rules, rulesById) : null,
  };
}
