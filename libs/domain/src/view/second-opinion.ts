import type { Context } from '../context.js';
import { owe } from '../evolve/debts.js';
import type { Rules } from '../rules.js';
import { arbitrate, type Arbitration } from '../rules/finalization.js';
import type { RunState } from '../state/run.js';
import type { TaskState } from '../state/task.js';
import type { Verdict } from '../verdict.js';

/**
 * What these rules would have made of a mirrored run. `task` stands as it did when the other system decided, and `run`
 * as it was last seen, because that system decides before it records how the run ended.
 */
export function secondOpinion(rules: Rules, task: TaskState, context: Context, run: RunState): Verdict<Arbitration> {
  const known = { ...task, requests: [], runs: task.runs.map((other) => (other.id === run.id ? run : other)) };
  const [message] = task.pending;
  return arbitrate(rules, message ? owe(known, 'message_received', message) : known, context, run);
}
