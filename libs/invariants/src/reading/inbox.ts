import type { Entry } from '@runledger/domain';
import { Attempts } from './attempts.js';

/** A message is pending until an attempt that was offered it starts a turn or saves a result. */
export class Inbox {
  /** Revisions, oldest first. */
  pending: number[] = [];
  private readonly attempts = new Attempts();

  read(entry: Entry): void {
    this.attempts.read(entry);
    if (entry.type === 'task.message_sent') this.pending.push(entry.revision);
    if (entry.type !== 'runner.event' || !this.attempts.isTimely(entry)) return;
    if (entry.data.signal !== 'turn_started' && entry.data.signal !== 'result') return;
    const offeredAt = this.attempts.running?.revision ?? 0;
    this.pending = this.pending.filter((revision) => revision > offeredAt);
  }
}
