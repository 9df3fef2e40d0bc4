import type { Reason, Status } from '@runledger/protocol';
import type { Context } from '../context.js';
import { evolve } from '../evolve/evolve.js';
import { ledgerAuthor, type Command, type Fact } from '../records/command.js';
import type { Decision, StatusCause } from '../records/decision.js';
import type { DecisionEntry, Entry } from '../records/entry.js';
import { engineVersion, type Rules } from '../rules.js';
import { statusOf } from '../rules/status.js';
import type { RunState } from '../state/run.js';
import { findRun, type TaskState } from '../state/task.js';
import { markOf, revisionsOf, type Mark, type Verdict } from '../verdict.js';

/** A record to append. The guards that a decision passed are not stored: deciding again gives them. */
export interface Proposal {
  entry: Entry;
  passed: Reason[];
}

/** What a handler returns: a refusal, or nothing. */
export type Refusal = Verdict<unknown> | undefined;

/** The records of one command. Each is folded in as it is added, so the next rule sees it. */
export class Draft {
  readonly proposals: Proposal[] = [];

  constructor(
    readonly rules: Rules,
    public task: TaskState,
    readonly context: Context,
    private readonly command: Command,
  ) {}

  /** The revision of the newest record, proposed ones included. */
  get revision(): number {
    return this.context.revision + this.proposals.length;
  }

  run(id: string): RunState {
    const run = findRun(this.task, id);
    if (!run) throw new Error(`Task ${this.task.id} has no run ${id}.`);
    return run;
  }

  record(fact: Fact): Mark {
    return this.add({ ...fact, revision: this.revision + 1, at: this.context.now }, []);
  }

  decide(decision: Decision<unknown>, { reason, evidence, passed }: Verdict<unknown>): Mark {
    const basis = { rules: this.rules.id, engine: engineVersion, command: this.command, context: this.context };
    const data = { ...decision.data, reason, evidence: revisionsOf(evidence), basis };
    // The compiler cannot follow `type` and `data` through a spread together.
    const entry = {
      ...decision,
      data,
      author: ledgerAuthor,
      revision: this.revision + 1,
      at: this.context.now,
    } as DecisionEntry;
    return this.add(entry, passed);
  }

  /** A status that a person sets is recorded even when it is the same, since it voids a failure's receipt. */
  setStatus(to: Status, cause: StatusCause, verdict: Verdict<unknown>, code?: string): void {
    const from = statusOf(this.rules, this.task);
    if (from === 'in_progress' && to === from && cause !== 'person') return;
    this.decide({ type: 'task.status_changed', data: { from, to, cause, code } }, verdict);
  }

  private add(entry: Entry, passed: Reason[]): Mark {
    this.proposals.push({ entry, passed });
    this.task = evolve(this.task, entry);
    return markOf(entry);
  }
}
