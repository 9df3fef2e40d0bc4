import type { ResponseOf } from '@runledger/protocol';
import type { Context } from '../context.js';
import { decide } from '../decide/decide.js';
import { tick } from '../records/command.js';
import type { Rules } from '../rules.js';
import { dueAt, dueCause, startGates } from '../rules/gates.js';
import { holderSilentFrom, presentation, silentFrom } from '../rules/presentation.js';
import { isFinalizing, type RunState } from '../state/run.js';
import { newestRun, type TaskState } from '../state/task.js';
import { earliest, type Time } from '../time.js';
import { caughtUp } from './view.js';

export type Work = ResponseOf<'listWork'>['items'][number];

/** What a controller can do for the task now, or at a known time. */
export function pendingWork(rules: Rules, recorded: TaskState, context: Context): Work | null {
  if (recorded.mirror || recorded.held) return null;
  const task = caughtUp(rules, recorded, context);
  const run = newestRun(task);
  const held = ({ id, generation, controllerId }: RunState) => ({ runId: id, generation, controllerId });
  if (run && isFinalizing(run)) {
    const { dueAt: due, at, reason } = run.finalization;
    const work = { taskId: task.id, agent: run.claim.agent, reason: reason ?? 'finalization_pending' };
    return { kind: 'finalization', ...work, dueAt: due ?? at, ...held(run) };
  }
  const { assignee: agent } = task;
  const due = dueAt(task);
  const reason = dueCause(task);
  if (due === undefined || reason === undefined || agent === null) return null;
  if (startGates(rules, task, { ...context, now: due }, agent).value === null) return null;
  return { kind: 'run', taskId: task.id, agent, reason, dueAt: due, ...(run?.nextAttempt && held(run)) };
}

/** When the task next needs a tick, or its view changes by itself. Null for a task that only a new record can move. */
export function wakeAt(rules: Rules, task: TaskState, context: Context): Time | null {
  if (task.mirror) return null;
  if (decide(rules, task, context, tick).proposals.length > 0) return context.now;
  const run = newestRun(task);
  const holderSilence = holderSilentFrom(rules, context);
  const waits = holderSilence !== undefined && presentation(rules, task, context).reason === 'workspace_busy';
  const times = [dueAt(task), run && silentFrom(rules, run), waits ? holderSilence : undefined];
  return earliest(times.filter((time) => time !== undefined).filter((time) => time > context.now)) ?? null;
}
