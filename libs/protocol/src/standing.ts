import type { Standing } from './http/history.js';
import type { Next } from './http/view.js';

export const answerNames = { status: 'Status', state: 'State', retry: 'Retry', resume: 'Resume source', next: 'Next' };
export type AnswerName = keyof typeof answerNames;

/** Each answer in a line, by which two sets of them are compared and shown. This file loads no zod. */
export function answerLines({ status, presentation, retry, resume, next }: Standing): Record<AnswerName, string> {
  const skipping = resume.skipped.length > 0 ? `, skipping ${resume.skipped.join(', ')}` : '';
  const source = `${resume.runId ?? ''}${skipping}: ${resume.usable ? 'usable' : 'not usable'}`;
  return {
    status,
    state: `${presentation.state}${presentation.stuck ? ', stuck' : ''} (${presentation.reason})`,
    retry: `${retry.allowed ? `allowed: ${retry.strategy ?? ''}` : 'not allowed'} (${retry.reason})`,
    resume: `${resume.runId === null ? 'none' : source} (${resume.reason})`,
    next: next ? `${next.actor}: ${next.action}` : 'nothing',
  };
}

export function changedAnswers(before: Standing, after: Standing): { name: string; before: string; after: string }[] {
  const [was, is] = [answerLines(before), answerLines(after)];
  return (['status', 'state', 'retry', 'resume', 'next'] as const)
    .filter((name) => was[name] !== is[name])
    .map((name) => ({ name: answerNames[name], before: was[name], after: is[name] }));
}

export const nextSentences: Record<Next['action'], string> = {
  assign: 'A person assigns it to an agent',
  message: 'A person sends a message',
  answer: 'A person answers the agent',
  retry: 'A person retries it',
  resume: 'A person lifts the Pause',
  attest: "An operator checks that the run's processes are gone, and attests it",
  release: 'An operator checks what was done after the backup, and releases it',
  set_status: 'A person sets its status',
  edit_dependencies: 'A person changes its dependencies',
  start_run: 'A controller starts a run',
  finish_run: 'Its controller finishes the run',
  acknowledge_stop: 'Its controller acknowledges the Stop',
  finalize: 'Its controller finalizes the run',
  finish: 'Another task finishes',
};
