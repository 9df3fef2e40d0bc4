import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import { startGates } from '../rules/gates.js';
import { presentation } from '../rules/presentation.js';
import { expectedSource } from '../rules/resume-source.js';
import { retryAdmission } from '../rules/retry.js';
import type { TaskState } from '../state/task.js';
import type { Verdict } from '../verdict.js';
import { asSeen, caughtUp } from './view.js';

/** The verdicts behind a view, with the guards that each passed. `kept` is why the resume source was not skipped. */
export function verdicts(
  rules: Rules,
  recorded: TaskState,
  around: Context,
): Record<'presentation' | 'retry' | 'resume' | 'start', Verdict<unknown>> & { kept?: Verdict<unknown> } {
  const context = asSeen(recorded, around);
  const task = caughtUp(rules, recorded, context);
  const resume = expectedSource(rules, task);
  return {
    presentation: presentation(rules, task, context),
    retry: retryAdmission(rules, task, context),
    resume,
    kept: resume.value.kept,
    start: startGates(rules, task, context, task.assignee),
  };
}
