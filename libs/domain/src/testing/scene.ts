import { expect } from '@jest/globals';
import type { Answers, Reason } from '@runledger/protocol';
import { defaultPolicy } from '@runledger/protocol/policy.js';
import { bareContext, decide, initialState, isDecision, newestRun, view } from '../index.js';
import type { Command, Context, Entry, EntryOf, Outcome, Rules, TaskState } from '../index.js';
import { later } from '../time.js';
import { line } from './lines.js';

export const epoch = '2030-01-01T00:00:00.000Z';
export const seconds = (count: number) => later(epoch, count * 1000);

/** Something that happens to the task or around it, or several such things in order. */
export type Step = ((scene: Scene) => void) | Step[];

/** A view's answers, each short enough to compare whole. */
const briefs = {
  status: (answers: Answers) => answers.status,
  presentation: ({ presentation }: Answers) => `${presentation.state}: ${presentation.reason}`,
  stuck: ({ presentation }: Answers) => presentation.stuck,
  retry: ({ retry }: Answers) => `${retry.allowed ? retry.strategy : 'no'}: ${retry.reason}`,
  resume: ({ resume }: Answers) => `${resume.usable ? 'from' : 'not from'} ${resume.runId}: ${resume.reason}`,
  skipped: ({ resume }: Answers) => resume.skipped,
  next: (answers: Answers) => answers.next,
  pendingMessages: (answers: Answers) => answers.pendingMessages,
  requests: ({ requests }: Answers) => requests.map(({ id }) => id),
  runs: ({ runs }: Answers) => runs.map(({ id, state }) => `${id} ${state}`),
  attempts: ({ runs }: Answers) => runs.map(({ attempts }) => attempts),
  failure: ({ runs }: Answers) => runs.at(-1)?.failure,
  finalization: ({ runs }: Answers) => runs.at(-1)?.finalization,
  stopBasis: ({ runs }: Answers) => runs.at(-1)?.stopBasis,
};
type Briefs = { [Name in keyof typeof briefs]?: ReturnType<(typeof briefs)[Name]> };

const isAnnouncement = ({ type }: Entry) => type === 'task.stuck' || type === 'task.unstuck';

/** One task, its log, and the world around it. Every check returns the scene, so a story can go on. */
export class Scene {
  rules: Rules = { id: 'policy-1', policy: defaultPolicy };
  task: TaskState = initialState('t1');
  now = epoch;
  around: Partial<Context> = {};
  readonly log: Entry[] = [];
  outcome: Outcome = { proposals: [], task: this.task };
  private mayRefuse = false;

  get context(): Context {
    return { ...bareContext(this.now, this.log.length), ...this.around };
  }

  get view(): Answers {
    return view(this.rules, this.task, this.context);
  }

  get run() {
    const run = newestRun(this.task);
    if (!run) throw new Error('The task has no run yet.');
    return run;
  }

  /** What the last command appended. */
  get records(): Entry[] {
    return this.outcome.proposals.map(({ entry }) => entry);
  }

  send(command: Command): void {
    this.outcome = decide(this.rules, this.task, this.context, command);
    const { task, refusal } = this.outcome;
    if (refusal && !this.mayRefuse) throw new Error(`${command.type} was refused: ${refusal.reason}`);
    this.task = task;
    this.log.push(...this.records);
  }

  /** Steps that set the scene. None of them may be refused. */
  given(...steps: Step[]): this {
    for (const step of steps) {
      if (Array.isArray(step)) this.given(...step);
      else step(this);
    }
    return this;
  }

  when(step: Step): this {
    const outer = this.mayRefuse;
    this.mayRefuse = true;
    this.given(step);
    this.mayRefuse = outer;
    return this;
  }

  /** The last command was accepted with exactly these decisions. `announces` checks the ones about being stuck. */
  expect(...decisions: string[]): this {
    expect([this.outcome.refusal?.reason, ...this.decisions(false)]).toEqual([undefined, ...decisions]);
    return this;
  }

  /** The last command was refused, and left nothing in the log unless decisions are named. */
  refuses(reason: Reason, ...decisions: string[]): this {
    expect([this.outcome.refusal?.reason, ...this.decisions(false)]).toEqual([reason, ...decisions]);
    if (decisions.length === 0) expect(this.records).toEqual([]);
    return this;
  }

  announces(...decisions: string[]): this {
    expect(this.decisions(true)).toEqual(decisions);
    return this;
  }

  appends(...types: Entry['type'][]): this {
    expect(this.records.map(({ type }) => type)).toEqual(types);
    return this;
  }

  shows(expected: Briefs): this {
    const answers = this.view;
    const named = Object.entries(briefs).filter(([name]) => name in expected);
    expect(Object.fromEntries(named.map(([name, brief]) => [name, brief(answers)]))).toEqual(expected);
    return this;
  }

  newest<Type extends Entry['type']>(type: Type): EntryOf<Type> {
    const entry = this.log.findLast((other): other is EntryOf<Type> => other.type === type);
    if (!entry) throw new Error(`The log holds no ${type}.`);
    return entry;
  }

  /** The newest decision of a type, without its grounds. */
  decided(type: Entry['type']): object {
    const { basis, evidence, reason, ...data }: Record<string, unknown> = { ...this.newest(type).data };
    return data;
  }

  /** The types of the records at these revisions. */
  cited(revisions: number[]): (string | undefined)[] {
    return revisions.map((revision) => this.log[revision - 1]?.type);
  }

  private decisions(announcements: boolean): string[] {
    return this.records
      .filter(isDecision)
      .filter((entry) => isAnnouncement(entry) === announcements)
      .map(line);
  }
}

export const given = (...steps: Step[]): Scene => new Scene().given(...steps);
