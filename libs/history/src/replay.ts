import {
  bareContext,
  decide,
  engineVersion,
  isDecision,
  isMirrorEntry,
  needsContext,
  type Entry,
  type Rules,
} from '@runledger/domain';
import { canonicalJson, defaultPolicy, type Mismatch } from '@runledger/protocol';
import type { RulesById } from './policies.js';
import { decideAgain, decisionsIn, entriesOf, Stepper, type Recorded, type Step } from './steps.js';

export interface Replayed {
  decisions: number;
  mismatches: Mismatch[];
}

type Finding = Pick<Mismatch, 'cause'> & Partial<Pick<Mismatch, 'replayed' | 'refusal'>>;

/** Decides a task's recorded decisions again, each under its own rules and context. It keeps only the task's state. */
export class Replayer {
  private readonly stepper: Stepper;
  private readonly found: Replayed = { decisions: 0, mismatches: [] };
  private isReadable = true;

  constructor(
    private readonly taskId: string,
    private readonly rulesById: RulesById,
  ) {
    this.stepper = new Stepper(taskId);
  }

  /** Takes the stream's next record, of any kind. */
  add(record: Recorded): void {
    for (const entry of entriesOf([record])) this.addEntry(entry);
  }

  addEntry(entry: Entry): void {
    if (!this.isReadable) return;
    try {
      const complete = this.stepper.add(entry);
      if (complete) this.check(complete);
    } catch {
      // With no state after this record, the rest of the task cannot be decided. Other tasks can.
      this.isReadable = false;
      this.report({ before: this.stepper.task, entries: [entry], basis: undefined }, { cause: 'record_unreadable' });
    }
  }

  /** Call it once, after the last record. */
  finish(): Replayed {
    if (this.stepper.open) this.check(this.stepper.open);
    return this.found;
  }

  private check(step: Step): void {
    this.found.decisions += step.entries.filter(isDecision).length;
    try {
      const finding = examine(step, this.rulesById);
      if (finding) this.report(step, finding);
    } catch {
      this.report(step, { cause: 'record_unreadable' });
    }
  }

  private report({ entries, basis }: Step, finding: Finding): void {
    const [{ revision, at, type }] = entries;
    const isIntact = finding.cause !== 'record_unreadable';
    this.found.mismatches.push({
      taskId: this.taskId,
      revision,
      at,
      command: isIntact && basis ? basis.command.type : type,
      rules: basis?.rules ?? null,
      engine: { recorded: basis?.engine ?? null, replayed: engineVersion },
      recorded: isIntact ? decisionsIn(entries) : [],
      replayed: [],
      refusal: null,
      ...finding,
    });
  }
}

function examine(step: Step, rulesById: RulesById): Finding | undefined {
  const { before, entries, basis } = step;
  if (!basis) return missingDecisions(step);
  const rules = rulesById(basis.rules);
  if (!rules) return { cause: 'rules_unknown' };

  const { proposals, refusal } = decideAgain(rules, before, basis);
  const replayed = proposals.map(({ entry }) => entry);
  if (canonicalJson(replayed.map(ofAnyEngine)) === canonicalJson(entries.map(ofAnyEngine))) return undefined;
  const cause = basis.engine === engineVersion ? 'decision_differs' : 'engine_changed';
  return { cause, replayed: decisionsIn(replayed), refusal: refusal?.reason ?? null };
}

const ofAnyEngine = (entry: Entry): object =>
  isDecision(entry) ? { ...entry, data: { ...entry.data, basis: { ...entry.data.basis, engine: null } } } : entry;

const anyRules: Rules = { id: '', policy: defaultPolicy };

/** A lone fact records no rules or context. Whether a run or a Retry is owed a decision depends on neither. */
function missingDecisions({ before, entries: [fact] }: Step): Finding | undefined {
  if (isDecision(fact) || isMirrorEntry(fact) || !needsContext(before, fact)) return undefined;
  const { proposals } = decide(anyRules, before, bareContext(fact.at, fact.revision - 1), fact);
  const owed = decisionsIn(proposals.map(({ entry }) => entry)).filter(
    ({ runId, type }) => runId !== null || type.startsWith('retry.'),
  );
  return owed.length > 0 ? { cause: 'decision_missing', replayed: owed } : undefined;
}

export function replayEntries(taskId: string, entries: readonly Entry[], rulesById: RulesById): Replayed {
  const replayer = new Replayer(taskId, rulesById);
  for (const entry of entries) replayer.addEntry(entry);
  return replayer.finish();
}
