import type { Outcome } from '@runledger/client';
import { resultOf, terminalOf } from '@runledger/client/run/result.js';
import { cutText } from '@runledger/client/writer/fit.js';
import type { Claims } from '../bridge/calls.js';
import type { Event, Verdict } from '../drivers/translator.js';
import type { Job } from './folder.js';

/**
 * The events that close a turn. A failure gets no `run.terminal`: the controller reports it, once it can also prove
 * that the processes are gone.
 */
export function conclusion(job: Job, verdict: Verdict, claims: Claims): Event[] {
  if (verdict.failure) {
    const { code, retryable } = verdict.failure;
    return [{ type: 'turn.failed', payload: { status: 'failed', error: { code, recoverable: retryable } } }];
  }
  const outcome = claims.outcome ?? impliedOutcome(job, verdict.answer);
  const result = outcome && resultOf(outcome, job.criteria);
  return [
    ...claims.questions.slice(0, 20).map((prompt, index) => question(job, prompt, index)),
    { type: 'turn.completed', payload: { status: 'completed' } },
    ...(result ? [{ type: 'run.result.proposed', payload: result }] : []),
    { type: 'run.terminal', payload: terminalOf(result ?? { reportedWorkDisposition: 'yielded' }) },
  ];
}

/** A command claims by its exit status. An agent that only talked has claimed nothing, unless a person asked it to. */
function impliedOutcome({ program, directReply }: Job, summary: string): Outcome | undefined {
  if (program.driver === 'command') return { summary };
  return directReply && summary !== '' ? { summary, disposition: 'yielded', continuation: 'response_wake' } : undefined;
}

function question({ binding }: Job, prompt: string, index: number): Event {
  const request = {
    schema: 'paperclip.runtime_request.v1',
    requestKind: 'user_input',
    requestId: `${binding.sourceInstanceId}-question-${index + 1}`,
    type: 'input',
    status: 'pending',
    prompt: cutText(prompt, 4000),
  };
  return { type: 'runtime_request.created', payload: { request } };
}
