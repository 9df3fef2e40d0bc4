import type { EntryOf } from '../records/entry.js';
import { isLate, type RunState } from '../state/run.js';
import type { TaskState } from '../state/task.js';
import { markOf } from '../verdict.js';
import { beginAction, noteEffect, receiptAction } from './actions.js';
import { attachProcess, noteWork } from './process.js';
import { meterUsage, setBaseline } from './usage.js';

/** A late event still counts as evidence of work, of actions and of usage. It cannot save a result or start a process. */
export function observe(task: TaskState, before: RunState, entry: EntryOf<'runner.event'>): RunState {
  const { data, attempt } = entry;
  const mark = markOf(entry);
  const late = isLate(before, attempt);
  const worked = attempt === before.attempt.attempt ? noteWork(before, mark) : before;
  const run = { ...worked, firstRunnerEvent: before.firstRunnerEvent ?? mark, undone: false };

  switch (data.signal) {
    case 'attached':
      return late ? run : attachProcess(run, mark);
    case 'session':
      return late ? run : { ...run, providerSessionId: data.providerSessionId };
    case 'turn_started':
      return late ? run : { ...run, turnId: data.turnId };
    case 'error':
      return late ? run : { ...run, errorCode: data.code };
    case 'result':
      return late ? run : { ...run, result: run.result ?? { ...mark, ...data } };
    case 'action_started':
      return { ...run, actions: beginAction(run.actions, { ...mark, ...data, attempt }) };
    case 'action_receipted':
      return { ...run, actions: receiptAction(run.actions, { ...mark, ...data, attempt }) };
    case 'effect':
      return { ...run, actions: noteEffect(run.actions, mark) };
    case 'usage':
      return meterUsage(task, run, attempt, entry.at, data);
    case 'usage_baseline':
      return setBaseline(run, attempt, data.cumulative);
    case 'output':
    case 'invalid_authority':
    case 'request_opened':
    case 'request_closed':
    case 'terminal':
      return run;
  }
}
