import type { RunResult, RunTerminal } from '@runledger/protocol';
import { newId } from '../new-id.js';
import { cutText } from '../writer/fit.js';

type Claim = RunResult['completionClaim'];
type Disposition = RunResult['reportedWorkDisposition'];

export interface Outcome extends Partial<
  Pick<RunResult, 'evidence' | 'verification' | 'attentionRequests' | 'artifacts'>
> {
  summary: string;
  /** Default "done". */
  disposition?: Disposition;
  /** By criterion id. One that is left out is satisfied when the work is done, and otherwise unknown. */
  criteria?: Record<string, Claim['criteria'][number]['status']>;
  remainingWork?: Claim['remainingWork'];
  /** Needed when blocked. */
  blocker?: RunResult['blocker'];
  /** What a yielded run waits for. Default "same_agent", which goes on in another run. */
  continuation?: NonNullable<RunResult['continuation']>['kind'];
}

const summaryLength = 12_000;

export function resultOf(outcome: Outcome, taskCriteria: readonly { id: string }[]): RunResult {
  const disposition = outcome.disposition ?? 'done';
  const done = disposition === 'done';
  const summary = cutText(outcome.summary, summaryLength);
  const statuses = new Map([
    ...taskCriteria.map(({ id }) => [id, done ? 'satisfied' : 'unknown'] as const),
    ...Object.entries(outcome.criteria ?? {}),
  ]);
  const continuation = { kind: outcome.continuation ?? 'same_agent', summary, idempotencyKey: newId('continuation') };
  const review = { kind: 'review', summary, ownerClass: 'human' } as const;
  return {
    schema: 'paperclip.run_result.v1',
    reportedWorkDisposition: disposition,
    summary,
    completionClaim: {
      contractRevision: '1',
      objectiveSatisfied: done,
      criteria: [...statuses].map(([criterionId, status]) => ({ criterionId, status, evidenceRefs: [] })),
      remainingWork: outcome.remainingWork ?? [],
    },
    evidence: outcome.evidence ?? [],
    verification: outcome.verification ?? [],
    // Without a request for attention, the ledger would take a result that needs review for an incomplete one.
    attentionRequests: outcome.attentionRequests ?? (disposition === 'needs_review' ? [review] : []),
    artifacts: outcome.artifacts ?? [],
    blocker: outcome.blocker,
    continuation: disposition === 'yielded' ? continuation : undefined,
  };
}

export const terminalOf = ({ reportedWorkDisposition }: Pick<RunResult, 'reportedWorkDisposition'>): RunTerminal => ({
  schema: 'paperclip.prp.terminal.v1',
  turnTerminalState: 'completed',
  runTerminalState: 'succeeded',
  reportedWorkDisposition,
});
