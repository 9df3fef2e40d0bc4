import type { Paperclip } from './paperclip.js';

/** A follow-up that fails at admission, and holds only the checkpoint that it inherited. */
export async function unstartedFollowUp(paperclip: Paperclip, issue, error: string) {
  const run = await paperclip.run(issue);
  await paperclip.checkpoint(run, null);
  const receipt = { executionRecovery: { kind: 'bootstrap', providerWorkStarted: false } };
  await paperclip.end(run, 'failed', { error_code: 'adapter_failed', error, result_json: receipt });
  const coordinator = await paperclip.coordinator(run, 'terminal_failure');
  await paperclip.update('issues', issue, { status: 'blocked' });
  return Object.assign(run, { coordinator });
}

export async function committedOwner(paperclip: Paperclip, identifier: string) {
  const issue = await paperclip.issue(identifier, { title: 'Write the release notes' });
  await paperclip.setStatus(issue, 'in_progress', 'agent');
  const owner = await paperclip.run(issue);
  const result = await paperclip.work(owner);
  await paperclip.decide(issue, owner, result, 'done', 'completion_claim_policy_accepted');
  await paperclip.end(owner, 'succeeded');
  await paperclip.coordinator(owner, 'committed', { result_id: result.id });
  await paperclip.comment(issue, 'Please add the upgrade steps.');
  await paperclip.setStatus(issue, 'todo');
  return { issue, owner };
}

/** Every Retry resumes from the newest follow-up, which has nothing to resume. */
export async function retryLoop(paperclip: Paperclip, identifier = 'PAP-412') {
  const { issue, owner } = await committedOwner(paperclip, identifier);
  const mismatch = 'runner_state_identity_mismatch: prior_owner_terminal_state_indeterminate';
  const followUp = await unstartedFollowUp(paperclip, issue, mismatch);
  const retry = await unstartedFollowUp(paperclip, issue, 'native_controller_recovery_unsupported:metadata_format');
  return { issue, owner, followUp, retry };
}

/** The run succeeded, and its result could not be applied. The old shape has `attempt: 3`, and no count of failures. */
export async function exhaustedFinalization(paperclip: Paperclip, identifier: string, shape: 'old' | 'counted') {
  const issue = await paperclip.issue(identifier, { title: 'Reconcile the invoices' });
  await paperclip.setStatus(issue, 'in_progress', 'agent');
  const run = await paperclip.run(issue);
  const result = await paperclip.work(run);
  await paperclip.end(run, 'succeeded');
  const cause = 'native_finalization_retry_exhausted';
  const detail = { message: 'The status could not be set.', originalFailureCode: 'status_cas_exhausted' };
  const backoff = { kind: 'automatic_finalization_backoff' };
  const counted = { failure_detail: { ...detail, finalizationFailureCount: 3 }, recovery_history: [backoff, backoff] };
  const coordinator = await paperclip.coordinator(run, 'terminal_failure', {
    result_id: result.id,
    failure_code: cause,
    ...(shape === 'old' ? { attempt: 3, failure_detail: detail } : counted),
  });
  await paperclip.update('issues', issue, { status: 'in_review' });
  const card = { kind: 'active_run_watchdog', status: 'active', owner_type: 'board', cause, fingerprint: run.id };
  await paperclip.insert('issue_recovery_actions', {
    ...card,
    source_issue_id: issue.id,
    next_action: 'Look into it.',
  });
  return { issue, run, result, coordinator };
}
