import type { TaskSummary } from './http/view.js';

type Mirrored = Pick<TaskSummary, 'status' | 'next' | 'presentation' | 'retry' | 'resume' | 'lastRun'>;

/** What to do in Paperclip about a task that is mirrored from it. This file loads no zod. */
export function wayOut(task: Mirrored): string {
  const { status, next, lastRun, presentation } = task;
  if (!next) return 'Nothing. The task is closed.';
  const run = `run ${next.runId ?? lastRun?.id ?? ''}`;
  const failure = lastRun?.failure ? ` It failed with ${lastRun.failure.code}.` : '';
  switch (next.action) {
    case 'retry':
      return retry(task, run);
    case 'attest':
      return presentation.reason === 'controller_silent'
        ? `In Paperclip, the lease on ${run} has run out. Check that its processes are gone, then cancel it and retry.`
        : `Paperclip's database does not show that ${run} has stopped.${failure} Check that its processes are gone, then retry in Paperclip.`;
    case 'assign':
      return 'In Paperclip, assign it to an agent.';
    case 'message':
      return `It is ${status}, with no run under way. In Paperclip, tell its agent what to do in a comment, or set its status.`;
    case 'answer':
      return 'In Paperclip, answer what its agent asked.';
    case 'edit_dependencies':
      return 'In Paperclip, remove the blocker that was cancelled, or reopen it.';
    case 'finish':
      return `Paperclip goes on once ${next.taskId ?? 'another task'} is done.`;
    case 'start_run':
    case 'finish_run':
    case 'acknowledge_stop':
    case 'finalize':
      return `Paperclip had ${run} in hand. Import again to see how it went.`;
    default:
      return `It is ${status}. In Paperclip, set its status when it should go on.`;
  }
}

/** Releases of Paperclip differ in what their Retry does, and the database does not say which one is running. */
function retry({ retry: { strategy }, resume }: Mirrored, run: string): string {
  if (strategy === 'finalize_result')
    return `The work is done, and ${run} saved its result, so start no new run. In Paperclip, press Retry to apply that result. If it offers no Retry, upgrade it, or read the result and set the status by hand.`;
  if (strategy !== 'continue') return 'In Paperclip, press Retry. No session can be resumed, so it needs a fresh one.';
  const source = `In Paperclip, press Retry, which should resume from run ${resume.runId ?? ''}`;
  if (resume.skipped.length === 0) return `${source}.`;
  return `${source}: the runs after it failed before any provider work. If Retry fails the same way again, it is resuming from one of those. Upgrade Paperclip, or go on in a new issue.`;
}
