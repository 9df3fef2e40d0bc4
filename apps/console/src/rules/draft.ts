import type { Policy } from '@runledger/protocol';

export type Key = { [Group in keyof Policy]: `${Group}.${keyof Policy[Group] & string}` }[keyof Policy];

interface Setting {
  meaning: string;
  kind: 'count' | 'ms' | 'flag' | 'codes' | 'delays' | readonly string[];
}

export const settings: Record<Key, Setting> = {
  'provider.maxAttempts': { kind: 'count', meaning: 'Attempts of a run and of its replacements' },
  'provider.retryDelayMs': { kind: 'ms', meaning: 'Delay before another attempt' },
  'provider.permanentCodes': { kind: 'codes', meaning: 'Failures that are never retried automatically' },
  'task.maxAutomaticRuns': { kind: 'count', meaning: 'Automatic runs since a person last acted' },
  'task.failedRunStatus': { kind: ['blocked', 'in_review'], meaning: 'The status that a failed run gives' },
  'resume.window': { kind: 'count', meaning: 'Runs searched for a resume source' },
  'resume.skipUnstartedFollowUps': { kind: 'flag', meaning: 'Skip a follow-up that never began' },
  'replacement.drivers': { kind: 'codes', meaning: 'Drivers whose runs may be replaced' },
  'replacement.delayMs': { kind: 'ms', meaning: 'Delay before a replacement' },
  'finalization.maxFailures': { kind: 'count', meaning: 'Failures in one round of finalization' },
  'finalization.retryDelayMs': { kind: 'ms', meaning: 'Delay between them' },
  'finalization.contentionDelaysMs': { kind: 'delays', meaning: 'Delay before each further round' },
  'finalization.retrySavedResult': { kind: 'flag', meaning: 'Retry may apply a saved result again' },
  'controller.silenceMs': { kind: 'ms', meaning: 'Silence after which an operator is asked' },
};

/** A policy as it is typed: the text of each key. */
export type Draft = Partial<Record<string, string>>;

export const draftOf = (policy: Policy): Draft =>
  Object.fromEntries(
    Object.entries(policy).flatMap(([group, values]) =>
      Object.entries(values).map(([name, value]) => [`${group}.${name}`, [value].flat().join(', ')]),
    ),
  );

/** What is no number goes as it was typed, and the ledger says what is wrong with it. */
const numberOr = (text: string): unknown => (/^\s*\d+\s*$/.test(text) ? Number(text) : text);

function valueOf({ kind }: Setting, text: string): unknown {
  const list = text.split(/[\s,]+/).filter(Boolean);
  if (kind === 'codes') return list;
  if (kind === 'delays') return list.map(numberOr);
  return kind === 'flag' ? text === 'true' : numberOr(text);
}

export function policyOf(draft: Draft): Record<string, Record<string, unknown>> {
  const policy: Record<string, Record<string, unknown>> = {};
  for (const [key, setting] of Object.entries(settings)) {
    const [group = '', name = ''] = key.split('.');
    policy[group] = { ...policy[group], [name]: valueOf(setting, draft[key] ?? '') };
  }
  return policy;
}
