// Only types come from the domain, so a mistake in the rules cannot hide itself here.
import type { Entry } from '@runledger/domain';
import type { Check, Policies } from './check.js';
import { actionsReceipted } from './checks/actions-receipted.js';
import { boundedAttempts } from './checks/bounded-attempts.js';
import { boundedRuns } from './checks/bounded-runs.js';
import { gatesRespected } from './checks/gates-respected.js';
import { generationsFenced } from './checks/generations-fenced.js';
import { lateEventsSettleNothing } from './checks/late-events-settle-nothing.js';
import { messagesKept } from './checks/messages-kept.js';
import { retriesAnswered } from './checks/retries-answered.js';
import { singleOwner } from './checks/single-owner.js';
import { stopProved } from './checks/stop-proved.js';

export type { Policies } from './check.js';
export { Inbox } from './reading/inbox.js';
export { Owners } from './reading/owners.js';

export const invariants = {
  single_owner: singleOwner,
  gates_respected: gatesRespected,
  stop_proved: stopProved,
  actions_receipted: actionsReceipted,
  messages_kept: messagesKept,
  bounded_runs: boundedRuns,
  bounded_attempts: boundedAttempts,
  retries_answered: retriesAnswered,
  generations_fenced: generationsFenced,
  late_events_settle_nothing: lateEventsSettleNothing,
} satisfies Record<string, Check>;

export interface Finding {
  invariant: string;
  /** The record that should not be there. */
  revision: number;
  detail: string;
}

const decidedForMirror = ({ revision, type }: Entry): Finding => ({
  invariant: 'mirror_untouched',
  revision,
  detail: `The ledger recorded ${type} for an imported task.`,
});

/**
 * Watches one task. Give it each record that has `data`, oldest first, and it returns what that record violates.
 * It keeps no history, so its memory follows the task's runs and not its records.
 */
export function watchTask(policies: Policies): (entry: Entry) => Finding[] {
  const watchers = Object.entries<Check>(invariants).map(([invariant, check]) => ({ invariant, see: check(policies) }));
  let isMirror = false;
  return (entry) => {
    // What another system did is not held to these rules. The ledger itself must decide nothing for a mirror.
    isMirror ||= entry.revision === 1 && entry.type === 'mirror.created';
    if (isMirror) return 'basis' in entry.data ? [decidedForMirror(entry)] : [];
    const findings: Finding[] = [];
    for (const { invariant, see } of watchers) {
      const detail = see(entry);
      if (detail !== undefined) findings.push({ invariant, revision: entry.revision, detail });
    }
    return findings;
  };
}

/** Everything that one task's records violate, earliest first. */
export const checkTask = (entries: readonly Entry[], policies: Policies): Finding[] =>
  entries.flatMap(watchTask(policies));
