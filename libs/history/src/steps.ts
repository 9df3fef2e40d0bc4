import {
  decide,
  evolve,
  initialState,
  isDecision,
  type Basis,
  type Entry,
  type Outcome,
  type Rules,
  type TaskState,
} from '@runledger/domain';
import { isErasure, toEntry } from '@runledger/ledger';
import type { RecordOutline } from '@runledger/log';
import type { DecisionSummary } from '@runledger/protocol';
import { runOf, sentenceOf } from './sentences.js';

export type Recorded = Pick<RecordOutline, 'header' | 'data'>;

/** What one command left in the log: its fact if it has one, and then its decisions. */
export interface Step {
  before: TaskState;
  entries: [Entry, ...Entry[]];
  /** Undefined for a fact that led to no decision. */
  basis: Basis | undefined;
}

/** The records that the rules see. */
export const entriesOf = (records: readonly Recorded[]): Entry[] =>
  records.filter(({ header, data }) => data !== null && !isErasure(header)).map(toEntry);

/** Folds a task's entries, and cuts them into steps as they come. */
export class Stepper {
  task: TaskState;
  /** The newest step, to which more decisions may yet belong. */
  open: Step | undefined;

  constructor(taskId: string) {
    this.task = initialState(taskId);
  }

  /** Returns the step that this entry shows to be complete. */
  add(entry: Entry): Step | undefined {
    const { open, task: before } = this;
    const basis = isDecision(entry) ? entry.data.basis : undefined;
    const joins = open !== undefined && basis !== undefined && isBasisOf(open, basis);
    this.task = evolve(before, entry);
    this.open = joins
      ? { before: open.before, entries: [...open.entries, entry], basis: open.basis ?? basis }
      : { before, entries: [entry], basis };
    return joins ? undefined : open;
  }
}

/** A command is decided against the revision just before its first record. */
const isBasisOf = ({ entries: [first] }: Step, { context }: Basis): boolean => first.revision > context.revision;

export function stepsOf(taskId: string, entries: readonly Entry[]): { steps: Step[]; task: TaskState } {
  const stepper = new Stepper(taskId);
  const steps = [...entries.map((entry) => stepper.add(entry)), stepper.open].filter((step) => step !== undefined);
  return { steps, task: stepper.task };
}

/** Gives a step's command to the rules again, in the state and context that it met. */
export function decideAgain(rules: Rules, before: TaskState, { command, context }: Basis): Outcome {
  const outcome = decide(rules, before, context, command);
  if (command.type !== 'timer.fired') return outcome;
  // Catching up also goes ahead of other commands, and what follows it is then a step of its own.
  const isOwn = (entry: Entry): boolean => isDecision(entry) && entry.data.basis.context.revision === context.revision;
  return { ...outcome, proposals: outcome.proposals.filter(({ entry }) => isOwn(entry)) };
}

/** The decisions among the entries, without their basis. */
export const decisionsIn = (entries: readonly Entry[]): DecisionSummary[] =>
  entries.filter(isDecision).map((entry) => {
    const { basis, reason, evidence, ...data } = entry.data;
    return { type: entry.type, runId: runOf(entry), summary: sentenceOf(entry), reason, evidence, data };
  });
