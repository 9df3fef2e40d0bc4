import { isDecision, view, type Context, type Entry, type Rules, type TaskState, type Time } from '@runledger/domain';
import {
  canonicalJson,
  changedAnswers,
  type AnswerChange,
  type Answers,
  type Divergence,
  type Standing,
} from '@runledger/protocol';
import { causesOf, type RulesById } from './policies.js';
import { decideAgain, decisionsIn, type Step } from './steps.js';

const standingOf = ({ status, presentation, retry, resume, next }: Answers): Standing => ({
  status,
  presentation,
  retry,
  resume,
  next,
});

/** How a task's answers would differ under the proposed rules, if at all. */
export function answerChange(current: Rules, proposed: Rules, task: TaskState, context: Context): AnswerChange | null {
  if (current.id === proposed.id) return null;
  const under = (rules: Rules): Standing => standingOf(view(rules, task, context));
  const [before, after] = [under(current), under(proposed)];
  const differs = (other: Standing): boolean => changedAnswers(before, other).length > 0;
  if (!differs(after)) return null;
  return { id: task.id, causes: causesOf(current, proposed, (rules) => differs(under(rules))), before, after };
}

/** An announcement only repeats what the view says, and nobody acts on it differently. */
const isActedOn = (entry: Entry): boolean =>
  isDecision(entry) && entry.type !== 'task.stuck' && entry.type !== 'task.unstuck';

/** What was decided and why, without what merely follows from the place in the log or the way a status was shown. */
function gist(entries: readonly Entry[]): string {
  const decided = entries.filter(isActedOn).map((entry) => {
    const resume = 'resume' in entry.data ? { ...entry.data.resume, evidence: undefined } : undefined;
    return [entry.type, { ...entry.data, basis: undefined, evidence: undefined, from: undefined, resume }];
  });
  return canonicalJson(decided);
}

export function firstDivergence(
  steps: readonly Step[],
  proposed: Rules,
  rulesById: RulesById,
  isInPeriod: (at: Time) => boolean = () => true,
): Divergence | null {
  for (const { before, entries, basis } of steps) {
    const [{ revision, at }] = entries;
    if (!basis || basis.rules === proposed.id || !isInPeriod(at)) continue;
    const recorded = gist(entries);
    const under = (rules: Rules): Entry[] => decideAgain(rules, before, basis).proposals.map(({ entry }) => entry);
    const differs = (rules: Rules): boolean => gist(under(rules)) !== recorded;
    if (!differs(proposed)) continue;

    const own = rulesById(basis.rules);
    return {
      taskId: before.id,
      revision,
      at,
      command: basis.command.type,
      causes: own && !differs(own) ? causesOf(own, proposed, differs) : ['engine'],
      recorded: decisionsIn(entries.filter(isActedOn)),
      replayed: decisionsIn(under(proposed).filter(isActedOn)),
      refusal: decideAgain(proposed, before, basis).refusal?.reason ?? null,
    };
  }
  return null;
}
