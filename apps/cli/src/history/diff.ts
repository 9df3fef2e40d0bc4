import type { RulesDiff } from '@runledger/client';
import { changedAnswers } from '@runledger/protocol/standing.js';
import { counted, number, table } from '../terminal/text.js';
import { bothAnswers, indented, placeOf, shortId, unknowable } from './words.js';

export const taskName = (id: string, tenant: string): string =>
  tenant === 'default' ? id : `${id} (tenant ${tenant})`;

/** Up to `limit` items for each cause. */
function byCause<Item extends { causes: string[] }>(
  items: readonly Item[],
  limit: number,
  describe: (item: Item) => string[],
): string[] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const cause = item.causes.join(' and ');
    if (!groups.get(cause)?.push(item)) groups.set(cause, [item]);
  }
  return [...groups].flatMap(([cause, group]) => [
    '',
    `  Through ${cause}: ${counted(group.length, 'task')}`,
    ...indented(group.slice(0, limit).flatMap(describe), '    '),
    ...(group.length > limit ? [`    and ${number(group.length - limit)} more; --limit or --json shows them`] : []),
  ]);
}

export function diffLines(diff: RulesDiff, limit: number): string[] {
  const { rules, changes, examined, tasks, decisions, unreadable } = diff;
  const keys = changes.map(({ key, before, after }) => [key, `${JSON.stringify(before)} -> ${JSON.stringify(after)}`]);
  const among = (count: number): string => `${number(count)} of ${counted(examined, 'task')}`;
  return [
    changes.length > 0
      ? `From rules ${shortId(rules.before)} to ${shortId(rules.after)}:`
      : `This is the policy in force, ${shortId(rules.before)}.`,
    ...indented(table(keys)),
    '',
    `Answers would change for ${among(tasks.length)}.`,
    ...byCause(tasks, limit, ({ id, tenant, before, after }) => [
      taskName(id, tenant),
      ...indented(table(changedAnswers(before, after).map((it) => [it.name, `${it.before} -> ${it.after}`]))),
    ]),
    '',
    `A past decision would have differed in ${among(decisions.length)}.`,
    ...(decisions.length > 0 ? [`The first of each is shown. ${unknowable}`] : []),
    ...byCause(decisions, limit, (divergence) => [
      `${taskName(divergence.taskId, divergence.tenant)}, at ${placeOf(divergence)}`,
      ...indented(table(bothAnswers(divergence, 'Would be'))),
    ]),
    ...(unreadable.length > 0 ? ['', 'Left out, for a record that cannot be read:'] : []),
    ...indented(unreadable.map(({ id, tenant, error }) => `${taskName(id, tenant)}: ${error}`)),
  ];
}
