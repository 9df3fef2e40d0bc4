import type { Author, Status } from '@runledger/protocol';
import { ledgerAuthor, type CommandOf, type NewTask, type PersonCommand } from '../index.js';
import type { Step } from './scene.js';

export const operator: Author = { kind: 'person', id: 'operator-1' };

const person =
  (command: PersonCommand, author = operator): Step =>
  (scene) =>
    scene.send({ ...command, author });

export const task = (more: Partial<NewTask> = {}) =>
  person({
    type: 'task.created',
    data: { assignee: 'coder', workspace: null, parent: null, blockedBy: [], criteria: [], ...more },
  });

export const edit = (data: CommandOf<'task.edited'>['data']) => person({ type: 'task.edited', data });
export const setStatus = (status: Status) => edit({ status });
export const assign = (assignee: string | null) => edit({ assignee });
export const message = (key?: string, author?: Author) => person({ type: 'task.message_sent', data: { key } }, author);
export const stop = (key?: string) => person({ type: 'task.stop_requested', data: { key } });
export const pause = (key?: string) => person({ type: 'task.paused', data: { key } });
export const resume = (key?: string) => person({ type: 'task.resumed', data: { key } });
export const hold: Step = (scene) => scene.send({ type: 'task.held', author: ledgerAuthor, data: {} });
export const releaseHold = () => person({ type: 'task.released', data: {} });
export const attest = (runId = 'r1', key?: string) => person({ type: 'run.stop_attested', runId, data: { key } });

export const retry = (observedRunId = 'r1', key?: string, author?: Author) =>
  person({ type: 'task.retry_requested', data: { observedRunId, key } }, author);

export const answer = (requestId = 'q1', key?: string) =>
  person({ type: 'task.request_answered', data: { requestId, hasAnswer: true, key } });

export const approve = (approved: boolean, requestId = 'q1') =>
  person({ type: 'task.request_answered', data: { requestId, hasAnswer: false, approved } });
