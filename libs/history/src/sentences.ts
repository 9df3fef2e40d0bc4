import type { Entry, EntryOf, Observation } from '@runledger/domain';
import { mirrorSentences } from './mirror-sentences.js';

type Sentences = { [Type in Entry['type']]: (data: EntryOf<Type>['data'], run: string) => string };

const list = (ids: readonly string[]): string => (ids.length > 0 ? ids.join(', ') : 'nothing');

function source({ resume }: EntryOf<'run.attempt_started'>['data']): string {
  const skipping = resume.skipped.length > 0 ? `, skipping ${list(resume.skipped)}` : '';
  if (resume.usable) return `resuming from ${resume.runId ?? ''}${skipping}`;
  return `in a fresh session${resume.runId === null ? '' : `, as ${resume.runId} cannot be resumed`}`;
}

function edits({ status, assignee, blockedBy }: EntryOf<'task.edited'>['data']): string[] {
  return [
    ...(status === undefined ? [] : [`the status to ${status}`]),
    ...(assignee === undefined ? [] : [`the assignee to ${assignee ?? 'nobody'}`]),
    ...(blockedBy === undefined ? [] : [`the dependencies to ${list(blockedBy)}`]),
  ];
}

function observed(event: Observation, run: string): string {
  switch (event.signal) {
    case 'output':
    case 'usage':
    case 'usage_baseline':
      return `Run ${run} sent output.`;
    case 'attached':
      return `Run ${run} attached to a warm session.`;
    case 'session':
      return `Run ${run} opened provider session ${event.providerSessionId}.`;
    case 'turn_started':
      return `Run ${run} began a turn.`;
    case 'error':
      return `Run ${run} reported the error ${event.code}.`;
    case 'invalid_authority':
      return `The provider of run ${run} spoke for another session.`;
    case 'action_started':
      return `Run ${run} began ${event.tool} (${event.id}).`;
    case 'action_receipted':
      return `Run ${run} finished ${event.tool} (${event.id}).`;
    case 'effect':
      return `Run ${run} did something that may have had an effect.`;
    case 'request_opened':
      return `Run ${run} asked ${event.kind === 'approval' ? 'for an approval' : 'a question'}.`;
    case 'request_closed':
      return `Run ${run} closed request ${event.requestId}.`;
    case 'result':
      return `Run ${run} gave its result: ${event.disposition}.`;
    case 'terminal':
      return `Run ${run} reported its end: ${event.state}.`;
  }
}

const sentences: Sentences = {
  ...mirrorSentences,
  'task.created': ({ assignee }) => `Created the task${assignee === null ? '' : `, for ${assignee}`}.`,
  'task.edited': (data) => `Set ${edits(data).join(', and ')}.`,
  'task.message_sent': () => 'Sent a message.',
  'task.request_answered': ({ approved }) =>
    approved === undefined ? 'Answered the question.' : `${approved ? 'Granted' : 'Denied'} the approval.`,
  'task.retry_requested': ({ observedRunId }) => `Pressed Retry on run ${observedRunId}.`,
  'task.stop_requested': () => 'Pressed Stop.',
  'task.paused': () => 'Paused the task.',
  'task.held': () => 'Held it, because the log was restored from a backup.',
  'task.released': () => 'Released it from the hold of a restore.',
  'task.resumed': () => 'Lifted the Pause.',
  'run.stop_attested': (_, run) => `Attested that the processes of run ${run} are gone.`,
  'workspace.claim_voided': () => 'Another task took over the claim on the workspace.',
  'runner.event': observed,

  'run.heartbeat': (_, run) => `Still held run ${run}.`,
  'run.startup.step': ({ step, outcome }) => `Start-up step ${step}: ${outcome}.`,
  'run.phase.timing': (_, run) => `Timed a phase of run ${run}.`,
  'native.process_start_requested': (_, run) => `Asked to start a process for run ${run}.`,
  'native.process_identity_recorded': ({ processPid, host }, run) => `Run ${run} is process ${processPid} on ${host}.`,
  'native.local_process_stopped': ({ host }, run) => `The processes of run ${run} are gone from ${host}.`,
  'native.remote_environment_released': ({ environmentId }, run) => `Released ${environmentId}, where run ${run} ran.`,
  'native.checkpoint_saved': ({ providerSessionId, cursor }, run) =>
    `Run ${run} ${cursor === null ? 'inherited' : 'saved'} a checkpoint of session ${providerSessionId}.`,
  'native.controller_checkpoint_saved': (_, run) => `Saved a controller checkpoint of run ${run}.`,
  'native.controller_released': (_, run) => `Released run ${run}.`,
  'native.restart_observed': (seen) =>
    seen.restartKind === 'graceful'
      ? `Shut down on ${seen.signal}.`
      : `Restarted, and found the last controller ${seen.previousController}, the runner ${seen.runner} and the provider ${seen.provider}.`,
  'native.turn_inventory_reported': ({ complete, calls }, run) =>
    `Gave ${complete ? 'a complete' : 'an incomplete'} list of the calls of run ${run}: ${list(calls.map(({ tool }) => tool))}.`,
  'run.failed': ({ code, providerWorkStarted }, run) =>
    `Run ${run} failed with ${code}, ${providerWorkStarted ? 'after provider work began' : 'before any provider work'}.`,
  'run.stop_acknowledged': (_, run) => `Stopped run ${run}.`,
  'finalization.attempted': (attempt, run) =>
    attempt.outcome === 'ok' ? `Saved the work of run ${run}.` : `Could not finalize run ${run}: ${attempt.cause}.`,

  'task.status_changed': ({ to }) => `The status became ${to}.`,
  'task.dependencies_awaited': () => 'The task began to wait for its dependencies.',
  'task.dependencies_finished': () => 'The task stopped waiting for its dependencies.',
  'task.cycle_checked': ({ cycle }) => `Found ${cycle ? 'a' : 'no'} cycle in the dependencies.`,
  'task.stuck': ({ cause }) => `The task became stuck on ${cause}.`,
  'task.unstuck': () => 'The task came unstuck.',
  'task.run_scheduled': ({ dueAt }) => `Scheduled another run for ${dueAt}.`,
  'retry.admitted': ({ strategy }) => `Admitted the Retry: ${strategy}.`,
  'retry.joined': () => 'Joined the Retry to an earlier one.',
  'retry.refused': () => 'Refused the Retry.',
  'run.started': (start, run) => `Started run ${run} for ${start.claim.agent}, ${source(start)}.`,
  'run.attempt_scheduled': ({ attempt, dueAt }, run) => `Scheduled attempt ${attempt} of run ${run} for ${dueAt}.`,
  'run.attempt_started': (start, run) => `Started attempt ${start.attempt} of run ${run}, ${source(start)}.`,
  'run.dispatch_allowed': (_, run) => `Allowed a process for run ${run}.`,
  'run.dispatch_refused': (_, run) => `Refused a process for run ${run}.`,
  'run.stop_ordered': (_, run) => `Ordered run ${run} to stop.`,
  'run.ended': ({ state, failure }, run) => `Run ${run} ended: ${state}${failure ? `, with ${failure.code}` : ''}.`,
  'run.finalized': ({ status }, run) => `Finalized run ${run}${status ? `, as ${status}` : ', keeping the status'}.`,
  'finalization.failed': ({ dueAt }, run) =>
    dueAt === null ? `Gave up finalizing run ${run}.` : `Will finalize run ${run} again at ${dueAt}.`,
  'native.recovery.transition': ({ runnerDisposition }, run) => `Recovery of run ${run}: ${runnerDisposition}.`,
  'native.stopped_text_turn_verified': (_, run) => `Verified that run ${run} had only written text.`,
  'run.replacement_refused': (_, run) => `Refused to replace run ${run} automatically.`,
};

export const runOf = (entry: Entry): string | null => ('runId' in entry ? entry.runId : null);

const say = <Type extends Entry['type']>(type: Type, data: EntryOf<Type>['data'], run: string): string =>
  sentences[type](data, run);

/** What a record says, in a sentence whose subject, where it has none, is the record's author. */
export const sentenceOf = (entry: Entry): string => say(entry.type, entry.data, runOf(entry) ?? '');
