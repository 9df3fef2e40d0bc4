import type { Context } from '../context.js';
import { tick, type Command } from '../records/command.js';
import type { Rules } from '../rules.js';
import { exists, receiptKey, type TaskState } from '../state/task.js';
import { because, type Verdict } from '../verdict.js';
import { announceStuck, catchUp } from './catch-up.js';
import { reportFact } from './controller.js';
import { Draft, type Proposal, type Refusal } from './draft.js';
import { answer, attest, edit, resume, retry, sendMessage, stop } from './people.js';
import { hearEvent, isRoutine } from './runner.js';
import { alreadyStarted, start } from './start.js';

export interface Outcome {
  /** The records to append, all or none. A refused Retry and a refused dispatch leave some too. */
  proposals: Proposal[];
  /** The state once they are appended. */
  task: TaskState;
  refusal?: Verdict<unknown>;
  /** The revision of the record that this command repeats. The caller compares the two, text included. */
  repeats?: number;
}

export function decide(rules: Rules, task: TaskState, context: Context, command: Command): Outcome {
  if (task.mirror)
    return { proposals: [], task, refusal: command.type === 'timer.fired' ? undefined : because('task_is_mirror') };
  const repeats = repeatedRevision(task, command);
  if (repeats !== undefined) return { proposals: [], task, repeats };
  if (!exists(task) && command.type !== 'task.created')
    return { proposals: [], task, refusal: because('task_not_found') };

  const settles = needsContext(task, command);
  // What time and other streams have made true is decided first, as a timer would have, had it fired in time.
  const before = new Draft(rules, task, context, tick);
  if (settles && exists(task)) catchUp(before);

  const draft = new Draft(rules, before.task, { ...context, revision: before.revision }, command);
  const refusal = handle(draft, command);
  if (refusal && draft.proposals.length === 0) return { proposals: [], task, refusal };
  if (settles) {
    catchUp(draft);
    announceStuck(draft);
  }
  return { proposals: [...before.proposals, ...draft.proposals], task: draft.task, refusal };
}

/** When this is false, `decide` reads only the context's time and revision. */
export const needsContext = (task: TaskState, command: Command): boolean =>
  command.type === 'runner.event' ? !isRoutine(task, command) : command.type !== 'workspace.claim_voided';

function repeatedRevision(task: TaskState, command: Command): number | undefined {
  if (command.type === 'task.created') return exists(task) ? task.created.revision : undefined;
  if (command.type === 'run.claimed') return alreadyStarted(task, command.data)?.attempt.revision;
  if (!('data' in command && 'key' in command.data) || command.data.key === undefined) return undefined;
  const key = receiptKey(command.type, command.author, command.data.key);
  return task.receipts.findLast((receipt) => receipt.key === key)?.revision;
}

function handle(draft: Draft, command: Command): Refusal {
  switch (command.type) {
    case 'timer.fired':
      return undefined;
    case 'task.created':
    case 'task.paused':
      draft.record(command);
      return undefined;
    case 'task.held':
    case 'task.released':
      if ((draft.task.held === null) === (command.type === 'task.held')) draft.record(command);
      return undefined;
    case 'workspace.claim_voided':
      if (command.data.claim > draft.task.workspaceClaim) draft.record(command);
      return undefined;
    case 'task.edited':
      return edit(draft, command);
    case 'task.message_sent':
      return sendMessage(draft, command);
    case 'task.request_answered':
      return answer(draft, command);
    case 'task.retry_requested':
      return retry(draft, command);
    case 'task.stop_requested':
      return stop(draft, command);
    case 'task.resumed':
      return resume(draft, command);
    case 'run.stop_attested':
      return attest(draft, command);
    case 'run.claimed':
      return start(draft, command.data);
    case 'runner.event':
      return hearEvent(draft, command);
    default:
      return reportFact(draft, command);
  }
}
