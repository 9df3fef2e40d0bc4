import type { FactData } from '@runledger/protocol';
import type { Context } from '../context.js';
import type { Rules } from '../rules.js';
import type { RunState } from '../state/run.js';
import { isReassigned, type TaskState } from '../state/task.js';
import { firstMatch, isAfter, otherwise, refuse, type Mark, type Verdict } from '../verdict.js';
import { unfinishedDependencies } from './relations.js';
import { isOutOfAttempts } from './run-outcome.js';
import { localStop, stopEvidence } from './stop-proof.js';

export type Inventory = Mark & FactData<'native.turn_inventory_reported'>;

/** Whether a fresh session may take over from a failed run, because nothing that the run did could be repeated. */
export function replacement(
  rules: Rules,
  task: TaskState,
  context: Context,
  run: RunState,
  inventory: Inventory,
): Verdict<'verified' | null> {
  const { provider, replacement: policy } = rules.policy;
  const stopped = localStop(run);
  const permanent = run.failure !== null && provider.permanentCodes.includes(run.failure.originalCode);
  const successor = run.replaced ?? task.runs.find((other) => isAfter(other.started, run.started))?.started;
  const action = firstAction(run);

  return firstMatch<'verified' | null>(
    [
      refuse(run.claim.placement !== 'local' || run.claim.mode !== 'native', 'replacement_not_local', run.started),
      refuse(run.failure === null, 'replacement_run_not_failed', run.ended ?? run.started),
      refuse(permanent, 'replacement_permanent_failure', run.ended),
      refuse(run.result !== null, 'replacement_result_saved', run.result),
      refuse(successor !== undefined, 'replacement_successor_exists', successor),
      refuse(isOutOfAttempts(rules, run), 'native_session_retry_exhausted', run.attempt),
      refuse(!policy.drivers.includes(inventory.driver), 'replacement_driver_not_allowed', inventory),
      refuse(stopped === null, 'process_stop_unproven', stopEvidence(run)),
      refuse(stopped?.stateDigest !== inventory.stateDigest, 'replacement_state_changed', stopped, inventory),
      refuse(!inventory.complete, 'inventory_incomplete', inventory),
      refuse(action !== null, 'turn_has_actions', action),
      refuse(!agreesWithLog(run, inventory), 'inventory_mismatch', inventory),
      refuse(task.requests.length > 0, 'governed_gate_pending', ...task.requests),
      refuse(isReassigned(task, run), 'task_reassigned', task.assigned),
      refuse(!holdsBlockReceipt(task), 'block_receipt_void', task.status, task.dependenciesSet),
      refuse(unfinishedDependencies(task, context).length > 0, 'dependencies_blocked', task.dependenciesSet),
      refuse(task.automaticRuns >= rules.policy.task.maxAutomaticRuns, 'automatic_runs_exhausted', run.started),
    ],
    otherwise('replacement_verified', 'verified', run.ended, stopped, inventory, task.status),
  );
}

/** Anything but text, reasoning, usage and completion calls with exactly one receipt. */
const firstAction = ({ actions }: RunState): Mark | null =>
  actions.firstOther ?? actions.completions.find((call) => call.receipts !== 1) ?? null;

/** An action that showed up after its turn was verified as text. */
export const lateAction = (run: RunState): Mark | null => (run.replaced ? firstAction(run) : null);

function agreesWithLog(run: RunState, { calls, driver, providerSessionId, providerTurnId }: Inventory): boolean {
  const logged = run.actions.completions;
  const agrees = (known: string | null | undefined, reported: string): boolean => (known ?? reported) === reported;
  return (
    agrees(run.checkpoint?.driver, driver) &&
    agrees(run.providerSessionId ?? run.checkpoint?.providerSessionId, providerSessionId) &&
    agrees(run.turnId, providerTurnId) &&
    calls.every(({ id, tool }) => logged.some((call) => call.id === id && call.tool === tool)) &&
    logged.every((call) => calls.some(({ id }) => id === call.id))
  );
}

/** The status is still the one that the newest run's failure set, and no dependency was edited since. */
const holdsBlockReceipt = (task: TaskState): boolean =>
  task.status.cause === 'failure' && !isAfter(task.dependenciesSet, task.status);
