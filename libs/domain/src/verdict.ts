import type { Reason } from '@runledger/protocol';
import type { Time } from './time.js';

/** Where and when something was recorded. Everything in a task's state that can serve as evidence is one. */
export interface Mark {
  revision: number;
  at: Time;
}

type Evidence = (Mark | null | undefined)[];

export interface Verdict<Value> {
  value: Value;
  reason: Reason;
  evidence: Mark[];
  /** The rows above the one that matched: the guards that passed. */
  passed: Reason[];
}

export interface Row<Value> {
  matches: boolean;
  value: Value;
  reason: Reason;
  evidence: Evidence;
}

export function when<const Value>(matches: boolean, reason: Reason, value: Value, ...evidence: Evidence): Row<Value> {
  return { matches, value, reason, evidence };
}

export const otherwise = <const Value>(reason: Reason, value: Value, ...evidence: Evidence): Row<Value> =>
  when(true, reason, value, ...evidence);

/** A verdict whose value is null is a refusal. */
export const refuse = (matches: boolean, reason: Reason, ...evidence: Evidence): Row<null> =>
  when(matches, reason, null, ...evidence);

/** Reads an ordered table: the first row that matches wins. */
export function firstMatch<Value>(rows: readonly Row<Value>[], last: Row<Value>): Verdict<Value> {
  const passed: Reason[] = [];
  for (const row of rows) {
    if (row.matches) return verdictOf(row, passed);
    passed.push(row.reason);
  }
  return verdictOf(last, passed);
}

/** A verdict that needs no table. */
export const plainly = <const Value>(reason: Reason, value: Value, ...evidence: Evidence): Verdict<Value> =>
  verdictOf(otherwise(reason, value, ...evidence), []);

export const because = (reason: Reason, ...evidence: Evidence): Verdict<null> => plainly(reason, null, ...evidence);

function verdictOf<Value>({ value, reason, evidence }: Row<Value>, passed: Reason[]): Verdict<Value> {
  return {
    value,
    reason,
    evidence: evidence.filter((mark) => mark != null),
    passed: passed.filter((guard) => guard !== reason),
  };
}

export const revisionsOf = (evidence: readonly Mark[]): number[] =>
  [...new Set(evidence.map((mark) => mark.revision))].sort((a, b) => a - b);

export const markOf = ({ revision, at }: Mark): Mark => ({ revision, at });

/** Whether the first was recorded after the second. Something that never happened is after nothing. */
export const isAfter = (mark: Mark | null, other: Mark | null): boolean =>
  (mark?.revision ?? 0) > (other?.revision ?? 0);
