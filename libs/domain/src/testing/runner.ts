import type { RequestKind } from '@runledger/protocol';
import { findRun, type Observation, type ResultClaim } from '../index.js';
import type { Step } from './scene.js';

/** Left out, these are the newest run and its current attempt. */
export interface Source {
  runId?: string;
  attempt?: number;
}

export function event(data: Observation, from: Source = {}): Step {
  return (scene) => {
    const runId = from.runId ?? scene.run.id;
    const attempt = from.attempt ?? findRun(scene.task, runId)?.attempt.attempt ?? 1;
    scene.send({ type: 'runner.event', author: { kind: 'runner', id: 'runner-1' }, runId, attempt, data });
  };
}

export const output = event({ signal: 'output' });
export const attach = event({ signal: 'attached' });
export const turn = event({ signal: 'turn_started', turnId: 'turn-1' });
export const effect = event({ signal: 'effect' });

export const begin = (id = 'call-1', tool = 'shell', channel = 'item') =>
  event({ signal: 'action_started', id, tool, channel });
export const receipt = (id = 'call-1', tool = 'shell', channel = 'item') =>
  event({ signal: 'action_receipted', id, tool, channel });

export const ask = (requestId = 'q1', kind: RequestKind = 'question') =>
  event({ signal: 'request_opened', requestId, kind });
export const closeRequest = (resolved: boolean, requestId = 'q1') =>
  event({ signal: 'request_closed', requestId, resolved });

const complete: ResultClaim = {
  disposition: 'done',
  objectiveSatisfied: true,
  satisfiedCriteria: [],
  failedChecks: 0,
  blockingWork: 0,
  attentionRequests: 0,
  humanAttentionRequests: 0,
  blockerOwner: null,
  continuation: null,
};

export const blocked: Partial<ResultClaim> = { disposition: 'blocked', blockerOwner: 'user' };
export const yielded: Partial<ResultClaim> = { disposition: 'yielded', continuation: 'same_agent' };
export const awaitsReply: Partial<ResultClaim> = { disposition: 'yielded', continuation: 'response_wake' };

/** Unless told otherwise, a result that completes the task. */
export const result = (more: Partial<ResultClaim> = {}, from?: Source) =>
  event({ signal: 'result', ...complete, ...more }, from);

export const terminal = (state: 'succeeded' | 'failed' | 'cancelled' = 'succeeded', from?: Source) =>
  event({ signal: 'terminal', state }, from);

export const finish = (more: Partial<ResultClaim> = {}): Step => [result(more), terminal()];
