import { isDecision, type Entry } from '@runledger/domain';
import { isErasure, textAt } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';
import type { Author } from '@runledger/protocol';
import { parseJson } from '../bundle/lines.js';

export type Kind =
  | 'retry'
  | 'replacement'
  | 'follow_up'
  | 'attestation'
  | 'release'
  | 'rule_change'
  | 'erasure'
  | 'backup'
  | 'restore'
  | 'key_rotation';

/** What an audit says of one record, besides where it is. */
export interface Act {
  kind: Kind;
  outcome: string;
  /** Absent where it is the record's own author. */
  author?: Author;
  runId?: string;
  rules?: string;
  /** The rule's reason code, and the revisions that it relied on. */
  reason?: string;
  evidence?: number[];
  /** Whether a later run is expected to start on account of it. */
  leadsToRun?: boolean;
}

export function actOfEntry(entry: Entry): Act | undefined {
  const act = kindOf(entry);
  if (!act || !isDecision(entry)) return act;
  const { reason, evidence, basis } = entry.data;
  return { ...act, reason, evidence, rules: basis.rules };
}

function kindOf(entry: Entry): Act | undefined {
  switch (entry.type) {
    case 'retry.admitted':
    case 'retry.joined':
    case 'retry.refused': {
      const { command } = entry.data.basis;
      const runId = command.type === 'task.retry_requested' ? command.data.observedRunId : undefined;
      const strategy = entry.type === 'retry.refused' ? undefined : entry.data.strategy;
      const outcome = [entry.type.replace('retry.', ''), strategy].filter(Boolean).join(': ');
      const leadsToRun = entry.type === 'retry.admitted' && strategy !== 'finalize_result';
      return { kind: 'retry', outcome, author: command.author, runId, leadsToRun };
    }
    case 'run.attempt_scheduled':
      return { kind: 'retry', outcome: `attempt ${entry.data.attempt} after ${entry.data.code}`, runId: entry.runId };
    case 'task.run_scheduled': {
      const kind = entry.data.reason === 'replacement_verified' ? 'replacement' : 'retry';
      return { kind, outcome: 'scheduled', runId: entry.data.predecessorRunId, leadsToRun: true };
    }
    case 'run.replacement_refused':
      return { kind: 'replacement', outcome: 'refused', runId: entry.runId };
    case 'run.stop_attested':
      return { kind: 'attestation', outcome: 'attested', runId: entry.runId };
    case 'task.released':
      return { kind: 'release', outcome: 'released' };
    default:
      return undefined;
  }
}

/** The acts that the rules never see. */
export function actOfRecord({ header, data }: ChainedRecord): Act | undefined {
  if (isErasure(header)) {
    const count = Array.isArray(data?.revisions) ? data.revisions.length : 0;
    return { kind: 'erasure', outcome: `${count} erased, by ${textAt(data, 'by') ?? 'request'}` };
  }
  if (header.tenant !== null) return undefined;
  switch (header.type) {
    case 'rules.activated':
      return { kind: 'rule_change', outcome: 'activated', rules: textAt(data, 'id') ?? undefined };
    case 'backup.taken':
      return { kind: 'backup', outcome: 'taken, with the keys' };
    case 'log.restored': {
      const notes = [data?.held === false && ', no task held', data?.verified === false && ', not verified'];
      return { kind: 'restore', outcome: `to ${textAt(data, 'exportedAt') ?? ''}${notes.filter(Boolean).join('')}` };
    }
    case 'key.rotated':
      return { kind: 'key_rotation', outcome: 'rotated' };
    default:
      return undefined;
  }
}

/** Null if it was erased or left out. A verified bundle can still hold content that is not JSON. */
export const textOf = ({ content }: ChainedRecord, key: string): string | null =>
  textAt(parseJson(content?.text ?? 'null'), key);
