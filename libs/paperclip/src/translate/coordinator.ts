import { textAt, valueAt } from '@runledger/ledger';
import type { MirrorRunData } from '@runledger/protocol';
import type { RunDossier } from '../source/dossiers.js';
import type { Source } from '../source/source.js';
import type { Row } from '../source/tables.js';
import type { RowDraft } from './draft.js';
import { asCode, asCount, listAt } from './values.js';

type Seen = MirrorRunData['mirror.coordinator_seen'];
type Coordinator = Row<'coordinators'>;

const recoveriesNamed = 20;

/** The content keeps each entry whole. */
const recoveriesOf = ({ recovery_history: history }: Coordinator): string[] =>
  listAt(history)
    .slice(-recoveriesNamed)
    .map((entry) => asCode(textAt(entry, 'kind') ?? textAt(entry, 'disposition') ?? textAt(entry, 'reason')));

/** A coordinator also fails for good when its run does. Only one with a result to apply has a finalization. */
export function finalizationOf({ run, results }: RunDossier, coordinator: Coordinator): Seen['finalization'] {
  const { phase, failure_code: code } = coordinator;
  const gaveUp = code === 'native_finalization_retry_exhausted';
  const hasResult = coordinator.result_id !== null || results.some((row) => row.schema_status === 'accepted');
  if (!hasResult && !gaveUp) return null;
  if (phase === 'committed' || code === 'native_finalization_superseded') return 'committed';
  if (phase === 'retryable_failure') return phase;
  if (phase !== 'terminal_failure')
    return recoveriesOf(coordinator).includes('exhausted_finalization_retry') ? 'retried' : 'pending';
  if (code?.startsWith('native_workspace_')) return 'workspace_exhausted';
  return gaveUp || run.status === 'succeeded' ? 'exhausted' : null;
}

export function coordinatorDraft(dossier: RunDossier, row: Coordinator, sight: Pick<Source, 'has'>): RowDraft {
  const finalization = finalizationOf(dossier, row);
  const counted = row.finalization_failure_count ?? valueAt(row.failure_detail, 'finalizationFailureCount');
  // The old shape has no count of its own, and spends `attempt` on failures.
  const failures = asCount(counted) ?? (row.phase.endsWith('_failure') ? asCount(row.attempt) : 0) ?? 0;
  const seesHolder = sight.has('coordinators', 'lease_owner') && sight.has('coordinators', 'controller_pid');
  const isLetGo = row.phase === 'terminal_failure' && row.lease_owner === null && row.controller_pid === null;
  return {
    type: 'mirror.coordinator_seen',
    run: row.run_id,
    ref: `native_run_finalizations/${row.run_id}`,
    at: row.updated_at,
    data: {
      updatedAt: row.updated_at,
      sourcePhase: asCode(row.phase),
      sourceCode: row.failure_code === null ? null : asCode(row.failure_code),
      released: seesHolder && isLetGo && row.result_id === null,
      finalization,
      failures,
      dueAt: finalization === 'retryable_failure' ? row.next_attempt_at : null,
      recoveries: recoveriesOf(row),
    },
    content: row,
  };
}
