import { ledgerAuthor, type Rules, type Time } from '@runledger/domain';
import { sha256Hex, type Log } from '@runledger/log';
import { canonicalJson, defaultPolicy, policySchema, type Author, type Policy } from '@runledger/protocol';
import type { Clock } from '../clock.js';
import { FollowedStream, type NewRecord } from '../streams/followed-stream.js';
import { describeFaults } from '../validate.js';

export const rulesOf = (policy: Policy): Rules => ({ id: sha256Hex(canonicalJson(policy)), policy });

const activation = (author: Author, policy: Policy): NewRecord => ({
  type: 'rules.activated',
  author,
  data: { ...rulesOf(policy) },
});

export interface Activation extends Rules {
  activatedAt: Time;
  author: Author;
}

/** The policies that have been in force, oldest first. Each activation is a record in the log. */
export class RuleBook {
  readonly stream: FollowedStream;
  readonly history: Activation[] = [];

  constructor(store: { log: Log; clock: Clock }) {
    this.stream = new FollowedStream(store, 'rules', null, ({ header, data }) => {
      const parsed = policySchema.safeParse(data?.policy);
      if (!parsed.success) throw new Error(`The log's policy needs a newer Runledger: ${describeFaults(parsed.error)}`);
      this.history.push({ ...rulesOf(parsed.data), activatedAt: header.recordedAt, author: header.author });
    });
  }

  get current(): Activation {
    const current = this.history.at(-1);
    if (!current) throw new Error('The rule book was not opened.');
    return current;
  }

  /** Gives a new log its first policy. An existing log keeps its own. */
  async open(policy: Policy = defaultPolicy): Promise<void> {
    await this.stream.update(() => (this.history.length === 0 ? activation(ledgerAuthor, policy) : undefined));
  }

  /** Puts a policy in force, unless it is already. False if `replaces` is given, and another policy has come since. */
  async activate(author: Author, policy: Policy, replaces?: string): Promise<boolean> {
    const isInForce = (): boolean => this.current.id === rulesOf(policy).id;
    const isExpected = (): boolean => this.current.id === (replaces ?? this.current.id);
    await this.stream.update(() => (isInForce() || !isExpected() ? undefined : activation(author, policy)));
    return isInForce();
  }
}
