import type { Usage } from '@runledger/protocol';
import type { Observation } from '../records/observation.js';
import type { RunState } from '../state/run.js';
import { findRun, type TaskState } from '../state/task.js';
import { addUsage, noUsage, subtractUsage } from '../state/usage.js';
import type { Time } from '../time.js';

type Report = Extract<Observation, { signal: 'usage' }>;

export function setBaseline(run: RunState, attempt: number, cumulative: Usage): RunState {
  return { ...run, meters: [...run.meters.filter((meter) => meter.attempt !== attempt), { attempt, cumulative }] };
}

/** Providers report running totals, which can carry over a resume, so only the difference is billed. */
export function meterUsage(task: TaskState, run: RunState, attempt: number, at: Time, report: Report): RunState {
  const billed = newUsage(task, run, attempt, report);
  const day = at.slice(0, 'yyyy-mm-dd'.length);
  const bucket = run.usage.find((other) => other.day === day && other.model === report.model);
  const usage = [
    ...run.usage.filter((other) => other !== bucket),
    { day, model: report.model, usage: addUsage(bucket?.usage ?? noUsage, billed) },
  ];
  return { ...setBaseline(run, attempt, report.cumulative), usage };
}

function newUsage(task: TaskState, run: RunState, attempt: number, { cumulative, runDelta }: Report): Usage {
  const own = run.meters.find((meter) => meter.attempt === attempt);
  if (own) return growth(own.cumulative, cumulative);

  const { usable, runId } = run.attempt.resume;
  const resumed = usable && runId !== null ? findRun(task, runId)?.meters.at(-1) : undefined;
  // A delta covers the whole run, so it cannot be used once an earlier attempt has been billed.
  if (resumed && (runDelta === null || runId === run.id)) return growth(resumed.cumulative, cumulative);
  return runDelta ?? cumulative;
}

/** A counter that went down was started afresh. */
function growth(before: Usage, after: Usage): Usage {
  const restarted = after.inputTokens < before.inputTokens || after.outputTokens < before.outputTokens;
  return restarted ? after : subtractUsage(after, before);
}
