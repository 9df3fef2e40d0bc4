import type { Action, Actions } from '../state/run.js';
import { markOf, type Mark } from '../verdict.js';

const actionsTracked = 256;
const completionTools = ['paperclip_finish', 'paperclip_block', 'runledger_finish', 'runledger_block'];

export const noActions: Actions = { open: [], untracked: null, completions: [], firstOther: null };

export const noteEffect = (actions: Actions, mark: Mark): Actions =>
  actions.firstOther ? actions : { ...actions, firstOther: markOf(mark) };

export function beginAction(before: Actions, action: Action): Actions {
  const actions =
    completionTools.includes(action.tool) && before.completions.length < actionsTracked
      ? { ...before, completions: [...before.completions, { ...action, receipts: 0 }] }
      : noteEffect(before, action);
  if (actions.open.length < actionsTracked) return { ...actions, open: [...actions.open, action] };
  return { ...actions, untracked: actions.untracked ?? markOf(action) };
}

/** One receipt closes one call, and only of its own attempt: providers reuse ids. */
export function receiptAction(actions: Actions, receipt: Action): Actions {
  const isCall = ({ id, channel, attempt }: Action): boolean =>
    id === receipt.id && channel === receipt.channel && attempt === receipt.attempt;
  const index = actions.open.findIndex(isCall);
  const closed = { ...actions, open: actions.open.filter((_, position) => position !== index) };
  if (!actions.completions.some(isCall)) return noteEffect(closed, receipt);
  const completions = actions.completions.map((call) =>
    isCall(call) ? { ...call, receipts: call.receipts + 1 } : call,
  );
  return { ...closed, completions };
}
