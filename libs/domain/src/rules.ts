import type { Policy } from '@runledger/protocol';

/** Raised by every change to what the same records and policy yield. Replay attributes differences to it. */
export const engineVersion = 1;

export interface Rules {
  /** The digest of the policy. */
  id: string;
  policy: Policy;
}
