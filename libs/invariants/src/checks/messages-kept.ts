import type { Watcher } from '../check.js';
import { isStart } from '../reading/attempts.js';
import { Inbox } from '../reading/inbox.js';

/** A start is told of a pending message and of no taken one, and an agent closes no task over a message that waits. */
export function messagesKept(): Watcher {
  const inbox = new Inbox();
  let everAnswered = false;
  let stoppedAt = 0;

  return (entry) => {
    inbox.read(entry);
    const waiting = inbox.pending.at(-1);
    // An answer is input too, so after one a direct reply needs no message.
    if (entry.type === 'task.request_answered') everAnswered = true;
    // A Stop leaves earlier messages pending, and they owe no run.
    if (entry.type === 'task.stop_requested') stoppedAt = entry.revision;

    if (isStart(entry) && waiting !== undefined && !entry.data.directReply)
      return `Run ${entry.runId} was not offered the message at revision ${waiting}.`;
    if (isStart(entry) && waiting === undefined && !everAnswered && entry.data.directReply)
      return `Run ${entry.runId} was offered a message that had been taken.`;
    if (entry.type === 'run.finalized' && entry.data.status === 'done' && waiting !== undefined && waiting > stoppedAt)
      return `Run ${entry.runId} closed the task over the message at revision ${waiting}.`;
    return undefined;
  };
}
