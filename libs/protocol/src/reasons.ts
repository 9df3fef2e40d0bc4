/** Every reason that a rule can give, as a plain sentence. This file imports nothing, so the CLI loads it cheaply. */
export const reasons = {
  // Gates
  task_closed: 'The task is done or cancelled. Set its status to todo to work on it again.',
  task_unassigned: 'The task has no assignee. Assign it to an agent.',
  task_reassigned: 'The task is no longer assigned to this agent.',
  held_after_restore: 'The log was restored, and may lack work that was done. Check that, then release the task.',
  task_paused: 'The task, or one above it, is paused. Resume it.',
  run_active: 'Another run owns the task until it has ended and is finalized.',
  process_stop_unproven:
    'Nothing proves that the last run has stopped. Have its controller report the stop, or check and attest it.',
  dependencies_blocked: 'A task that this one depends on is not done.',
  task_blocked: 'The task is blocked, and nothing has lifted the block.',
  nothing_owed: 'The task is owed no run. Send it a message, or set its status to todo.',
  not_due: 'It is scheduled for later.',
  automatic_runs_exhausted: 'The task has used up its automatic runs. A message lets it go on.',
  workspace_busy: "Another task's run holds the workspace.",
  workspace_claim_lost: 'Another task took the workspace first. Try again.',
  gates_open: 'The task is owed a run, and every gate is open.',

  // Why a run is owed
  task_assigned: 'The task was assigned to an agent.',
  status_todo: 'A person set the status to todo.',
  message_received: 'A person sent a message.',
  request_answered: 'A person answered a question or decided an approval.',
  dependencies_done: 'The last task that this one waited for is done.',
  pause_lifted: 'A Pause interrupted the last run, and Resume owes it another.',
  retry_admitted: 'A Retry was admitted.',
  dispatch_refused: 'A gate closed just before an attempt began, so the attempt is still owed.',

  // People's commands
  task_created: 'The task was created.',
  task_exists: 'A task with this id already exists, with another body. Choose another id.',
  task_not_found: 'There is no such task in this tenant.',
  run_not_found: 'There is no such run in this tenant.',
  parent_not_found: 'The parent task does not exist in this tenant. Create it first.',
  task_too_deep: 'The task would have more ancestors than the limit allows.',
  dependency_not_found: 'A dependency does not exist in this tenant. Create it first.',
  dependency_cycle: 'The dependencies form a cycle, so none of them can finish. Remove one.',
  dependency_cancelled: 'A dependency was cancelled, so it will never be done. Remove it, or reopen it.',
  dependencies_acyclic: 'The dependencies form no cycle.',
  idempotency_conflict: 'This key was already used for another request. Use a new key.',
  request_not_open: 'No such question or approval is open.',
  answer_incomplete: 'A question needs "answer", and an approval needs "approved".',
  question_open: 'The agent asked a question. Answer it.',
  approval_open: 'The agent asked for an approval. Grant or deny it.',
  stop_requested: 'A person asked the run to stop.',
  stop_attested: "An operator vouched that the run's processes are gone.",
  paused_above: 'This task is not paused itself. Resume the paused task above it.',

  // Facts and attempts
  run_id_conflict: 'This run id is already used by another start. Choose another id.',
  stale_generation: 'Another controller has taken over this run. Leave it alone.',
  unknown_generation: 'The run has not reached this generation. Send the one that starting or claiming it gave.',
  run_ended: 'The run has already ended.',
  attempt_ended: 'This attempt has already ended. Start the next one when it is due.',
  stop_not_requested: 'Nobody asked this run to stop.',
  run_in_progress: 'A run is working on the task.',
  controller_silent: 'The controller has not been heard from. Check its processes, and attest if they are gone.',

  // How a run ends
  terminal_reported: 'The runner reported the end of the run.',
  result_already_persisted: "The run's result was already saved, so its work is not repeated.",
  failure_not_retryable: 'The failure is permanent, or was reported as not retryable.',
  native_session_retry_exhausted: 'The run has used up its provider attempts.',
  bootstrap_retry: 'No provider work had started, so the same run is tried again.',
  exact_checkpoint_resume: 'The run stopped cleanly at its own checkpoint, and goes on from there.',
  action_outcome_unknown: 'An action began and has no receipt. A message or Retry accepts that its outcome is unknown.',
  checkpoint_missing: 'Provider work had started, and the run has no checkpoint to go on from.',
  thread_binding_mismatch: 'The provider spoke with authority for another session.',
  native_turn_failed: 'The runner reported that the run failed, and gave no code.',
  process_lost: 'The runner and its provider were found gone after a controller restart.',
  run_failed: 'The newest run failed.',

  // Verified replacement
  replacement_verified: 'The stopped turn held only text, so a fresh session replaces it.',
  replacement_not_local: 'Only a native run on a local host can be replaced.',
  replacement_run_not_failed: 'Only a failed run can be replaced.',
  replacement_permanent_failure: 'The run failed for a reason that another run would meet too.',
  replacement_result_saved: 'The run saved a result, so its work is not repeated.',
  replacement_successor_exists: 'The run already has a successor.',
  replacement_driver_not_allowed: 'The policy does not allow replacing runs of this driver.',
  replacement_state_changed: 'The retained state is not the one that the stop proof saw.',
  inventory_incomplete: 'The controller could not see everything that the turn did.',
  inventory_mismatch: "The controller's inventory does not agree with the log.",
  turn_has_actions: 'The turn did more than write text and make exactly receipted completion calls.',
  block_receipt_void: "The task's block is not the one that this run's failure set.",
  late_evidence: 'Events that arrived late show that the run did more than was known.',

  // Controller restart
  graceful_shutdown: 'The controller shut down and left the runner alive.',
  previous_controller_not_gone: 'The previous controller may still be alive.',
  runner_alive: 'The runner is alive with its recorded fingerprint, so it is adopted.',
  runner_identity_unrecorded: 'A runner is alive, but no identity was recorded to check it against.',
  observed_from_another_host: "A local run's processes cannot be checked from another host.",
  process_not_absent: 'The runner or its provider may still be alive.',
  processes_absent: "The runner and its provider are both absent on the run's host.",
  ambiguous_provider_recovery_evidence: 'Provider work may have started, and nothing shows a safe way to go on.',

  // Resume source
  no_prior_run: 'No earlier run left a session to resume.',
  source_unfinished: 'The run to resume from has not finished.',
  source_legacy: 'A legacy run cannot be resumed.',
  source_has_no_checkpoint: 'The run to resume from saved no checkpoint of its own.',
  tool_contract_changed: 'The tools have changed since the run to resume from.',
  source_replaced: 'The run to resume from was replaced, so its session is retired.',
  provider_session_missing: 'The provider no longer has that session.',
  source_checkpointed: 'It is the newest run with provider progress, and it saved a checkpoint.',
  unstarted_follow_ups_skipped: 'Newer runs failed before any provider work, so this one holds the progress.',

  // Why a run is not skipped
  skip_run_not_failed: 'Only a native run that failed can be skipped.',
  skip_work_not_ruled_out: 'Its controller did not report that no provider work had started.',
  skip_run_not_released: 'Its controller has not released it.',
  skip_run_had_process: 'A process was started for it.',
  skip_run_had_events: 'Its runner sent events.',
  skip_controller_checkpoint: 'Its controller saved a checkpoint.',
  skip_own_checkpoint: 'It saved a checkpoint of its own.',
  skip_disabled: 'It failed before any provider work, but the policy skips no follow-up.',
  skip_other_session: 'The run behind it has another provider session.',
  skip_nothing_behind: 'No earlier run is left to resume from.',

  // Finalization
  terminal_status_preserved: 'The task was already done or cancelled.',
  native_finalization_superseded: 'The task was reassigned, or has a newer run.',
  status_changed_by_user: 'A person set the status.',
  cancellation_run_only: 'The run was stopped. The task keeps its status.',
  governed_gate_pending: 'A question or approval is open.',
  durable_dependency_blocker_bound: 'The run ended while a dependency was not done.',
  input_pending: 'A message or answer arrived during the run.',
  completion_claim_policy_accepted: 'The agent reported the work done, and met every criterion.',
  actionable_attention_pending: 'The agent asked a person to look.',
  task_wide_blocker_bound: 'The agent reported that it is blocked.',
  board_response_waiting: 'The agent is waiting for a reply.',
  live_continuation_registered: 'The agent yielded, and will go on in another run.',
  completion_evidence_incomplete: 'The result was missing or incomplete, so the agent gets one run to correct it.',
  no_live_path: 'The result was incomplete twice in a row.',
  finalization_pending: 'The run has ended, and its controller has yet to finalize it.',
  finalization_not_open: 'The run has no finalization to attempt.',
  finalization_retry_scheduled: 'Finalization failed, and will be tried again.',
  automatic_finalization_backoff: 'Finalization keeps meeting contention, and gets a longer delay and a fresh budget.',
  native_workspace_sync_out_retry_exhausted: 'The workspace could not be saved. The result is kept.',
  native_finalization_retry_exhausted: 'The saved result could not be applied. It is kept.',

  // Retry
  nothing_to_retry: 'The task has no run.',
  stale_run: 'A newer run exists. Look at the task again.',
  exhausted_finalization_retry: 'Retry applies the saved result again, with no new run.',
  saved_result_retry_admitted: 'A Retry of the saved result was already admitted.',
  saved_result_retry_disabled: 'The policy does not let Retry apply a saved result. Set the status by hand.',
  retry_already_admitted: 'A Retry is already admitted, and its run has yet to start.',
  run_succeeded: 'The newest run succeeded. Send a message to ask for more.',
  run_stopped: 'The run was stopped. Send a message to go on.',
  resume_source_usable: 'Retry continues the provider session.',
  resume_source_unusable: "Retry starts a fresh session, with the task's history.",

  // Mirrors
  task_is_mirror: 'The task is a mirror of another system. Act on it there, and import again.',
  status_mirrored: 'The status is the one that the mirrored system set.',
  mirror_queued: 'The mirrored system has queued a run.',
  mirror_shelved: 'The task is in the backlog, or hidden.',
  mirror_with_person: 'The task is assigned to a person, not to an agent.',
  skip_evidence_unseen: 'The import cannot see enough of it to rule out progress.',

  // Presentation
  run_started: 'A run started.',
  no_longer_stuck: 'The task is no longer stuck.',
  awaiting_input: 'Nothing is running or owed. A message starts the next run.',
} as const;

export type Reason = keyof typeof reasons;

const sentences = new Map<string, string>(Object.entries(reasons));

/** A code that no rule gives is one that a runner or controller reported as the cause of a failure. */
export function reasonText(code: string): string {
  return sentences.get(code) ?? `The run failed with ${code}.`;
}
