import type { PresentationState, Standing } from '@runledger/client';
import type { ReactNode } from 'react';
import { capitalised } from './format.js';

export type Tone = 'plain' | 'live' | 'good' | 'warn' | 'bad';
type Look = [label: string, tone: Tone];

export const stateLooks: Record<PresentationState, Look> = {
  working: ['Working', 'live'],
  waiting: ['Waiting', 'plain'],
  waiting_for_user: ['Needs a person', 'warn'],
  retry_scheduled: ['Retry scheduled', 'plain'],
  failed: ['Failed', 'bad'],
  resolved: ['At rest', 'plain'],
};

/** What a person asked for is no fault, and must not look like one. */
const reasonLooks = new Map<string, Look>([
  ['stop_requested', ['Stopping', 'plain']],
  ['cancellation_run_only', ['Stopped', 'plain']],
  ['task_paused', ['Paused', 'plain']],
]);

const tones = new Map<string, Tone>([
  ['running', 'live'],
  ['in_progress', 'live'],
  ['succeeded', 'good'],
  ['done', 'good'],
  ['in_review', 'warn'],
  ['blocked', 'bad'],
  ['failed', 'bad'],
  ['timed_out', 'bad'],
  ['interrupted', 'bad'],
]);

/** Of a task's status, or of a run's state. */
export const toneOf = (code: string): Tone => tones.get(code) ?? 'plain';

export const statuses = ['todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled'] as const;
export const states = ['working', 'waiting', 'waiting_for_user', 'retry_scheduled', 'failed', 'resolved'] as const;

function lookOf({ status, presentation, next }: Standing): Look {
  if (next === null) return [capitalised(status), toneOf(status)];
  if (presentation.state === 'working' && next.action === 'start_run') return ['Queued', 'live'];
  return reasonLooks.get(presentation.reason) ?? stateLooks[presentation.state];
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge dotted ${tone}`}>{children}</span>;
}

export function StateBadge({ task }: { task: Standing }): ReactNode {
  const [label, tone] = lookOf(task);
  return <Badge tone={tone}>{label}</Badge>;
}
