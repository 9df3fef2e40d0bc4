import type { MirrorRunData, MirrorTaskData } from '@runledger/protocol';
import { evolve, type Entry } from '../index.js';
import { session } from './controller.js';
import { operator } from './people.js';
import type { Step } from './scene.js';

export const imported =
  (type: Entry['type'], data: object, runId?: string): Step =>
  (scene) => {
    const place = { revision: scene.log.length + 1, at: scene.now, ...(runId && { runId, attempt: 1 }) };
    const entry = { ...place, type, author: operator, data } as Entry;
    scene.log.push(entry);
    scene.task = evolve(scene.task, entry);
  };

const standing = { status: 'in_progress', sourceStatus: 'in_progress', assignee: 'coder', blockedBy: [], parent: null };
export const mirror = imported('mirror.created', { ...standing, system: 'paperclip', group: 'company' });
export const taskSeen = (more: Partial<MirrorTaskData['mirror.task_seen']>) =>
  imported('mirror.task_seen', { ...standing, rest: null, ...more });
export const blocked = taskSeen({ status: 'blocked', sourceStatus: 'blocked' });

export const created = (id: string, criteria: string[] | null = []) =>
  imported('mirror.run_created', { agent: 'coder', mode: 'native', criteria }, id);
export type Seen = Partial<MirrorRunData['mirror.run_seen']>;
const row = { agent: 'coder', mode: 'native', state: 'succeeded', dueAt: null, attempts: 1, failure: null };
const nothing = { process: null, providerWorkStarted: null, checkpoint: null, toolContract: null, billed: null };
export const seen = (id: string, more: Seen = {}) => imported('mirror.run_seen', { ...row, ...nothing, ...more }, id);
export const coordinator = (id: string, more: Partial<MirrorRunData['mirror.coordinator_seen']> = {}) =>
  imported('mirror.coordinator_seen', { released: true, finalization: null, failures: 0, dueAt: null, ...more }, id);
export const logged = (id: string, shows: string) => imported('mirror.logged', { eventType: 'any', shows }, id);
const counts = { failedChecks: 0, blockingWork: 0, attentionRequests: 0, humanAttentionRequests: 0 };
export const claim = { disposition: 'done', objectiveSatisfied: true, satisfiedCriteria: ['objective'], ...counts };
export const saved = (id: string) => imported('mirror.result_saved', { claim }, id);

export const failed: Seen = { state: 'failed', failure: { code: 'crashed', originalCode: 'crashed' } };
export const unstarted: Seen = { ...failed, providerWorkStarted: false, checkpoint: { ...session, cursor: null } };
export const owner: Step = [mirror, created('r1'), seen('r1', { checkpoint: { ...session, cursor: '7' } })];
