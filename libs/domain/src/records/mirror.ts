import type { Author, MirrorRunData, MirrorTaskData } from '@runledger/protocol';
import type { ResultClaim } from './observation.js';

/** The ledger extracts the `data` of these two from their content. */
interface Extracted {
  /** Null for a result that was rejected, or cannot be read. */
  'mirror.result_saved': { claim: ResultClaim | null };
  /** An event with no runner's envelope, and what it shows of the run. */
  'mirror.logged': { eventType: string; shows: 'process' | 'stop' | 'work' | null };
}

type Tagged<Data> = { [Type in keyof Data]: { type: Type; data: Data[Type] } }[keyof Data];

/** What an import saw in another system. No command makes one, and no decision follows from one. */
export type MirrorFact = { author: Author } & (
  Tagged<MirrorTaskData> | (Tagged<MirrorRunData & Extracted> & { runId: string })
);
