import type { Author } from '@runledger/protocol';
import type { Mark } from '../verdict.js';
import type { Fact } from './command.js';
import type { Decision } from './decision.js';

export type DecisionEntry = Mark & Decision & { author: Author };

/** A record of a task's stream that has `data`, as the fold sees it. */
export type Entry = (Mark & Fact) | DecisionEntry;

export type RunEntry = Extract<Entry, { runId: string }>;
export type TaskEntry = Exclude<Entry, RunEntry>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export const isDecision = (entry: Entry): entry is DecisionEntry => 'basis' in entry.data;
