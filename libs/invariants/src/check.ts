import type { Entry } from '@runledger/domain';
import type { Policy } from '@runledger/protocol';

/** The policy that a decision names. A limit is not checked under a policy that is unknown. */
export type Policies = (rulesId: string) => Policy | undefined;

/** Is given one task's records, oldest first, and says what is wrong with each, if anything. */
export type Watcher = (entry: Entry) => string | undefined;

export type Check = (policies: Policies) => Watcher;
