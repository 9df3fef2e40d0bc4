import type { Author } from '@runledger/protocol';

export const defaultTenant = 'default';

export interface RunnerBinding {
  taskId: string;
  runId: string;
  attempt: number;
}

/** Who is asking. It comes from the token and the route, never from a body. */
export interface Caller {
  tenant: string;
  /** An admin who named no tenant. What concerns the whole log then covers them all. */
  everyTenant?: boolean;
  author: Author;
  /** Set for a runner's token, which may write to this attempt alone. */
  runner?: RunnerBinding;
  /** The secret of a console's session or sign-in link, when one stands in for the token. */
  session?: string;
  idempotencyKey?: string;
}
