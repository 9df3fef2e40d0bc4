import type { Author } from '@runledger/protocol';
import type { Mark } from '../verdict.js';
import type { Fact } from './command.js';
import type { Decision } from './decision.js';
import type { MirrorFact } from './mirror.js';

export type DecisionEntry = Mark & Decision & { author: Author };
export type MirrorEntry = Mark & MirrorFact;

/** A record of a task's stream that has `data`, as the fold sees it. */
export type Entry = (Mark & Fact) | DecisionEntry | MirrorEntry;

export type RunEntry = Extract<Exclude<Entry, MirrorEntry>, { runId: string }>;
export type TaskEntry = Exclude<Entry, RunEntry | MirrorEntry>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export const isMirrorEntry = (entry: Entry): entry is MirrorEntry => entry.type.startsWith('mirror.');

export const isDecision = (entry: Entry): entry is DecisionEntry => 'basis' in entry.data;
