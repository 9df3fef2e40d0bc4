import type { ImportFlag } from '@runledger/protocol';
import type { Dossier } from '../source/dossiers.js';
import type { Draft } from '../translate/draft.js';

/** The last three are about what is not in the log, so no record carries them. */
export type ReportFlag = ImportFlag | 'run_waits' | 'run_elsewhere' | 'events_differ';

export interface Flagged {
  flag: ReportFlag;
  count: number;
  first: string;
}

export interface ImportReport {
  /** When the snapshot was taken, by the clock of Paperclip's database. */
  takenAt: string;
  companies: string[];
  /** What Paperclip holds. */
  found: { tasks: number; runs: number; events: number; comments: number };
  added: { tasks: number; runs: number; events: number; records: number };
  /** The mirrors whose issues are gone from Paperclip. */
  deleted: number;
  /** Counted over all that these tasks hold, whichever import brought it. */
  flagged: { flag: ReportFlag; count: number; examples: { task: string | null; row: string }[] }[];
  /** The tables and columns that the schema lacks. */
  lacks: string[];
  refused: { task: string; code: string; detail: string }[];
}

const examplesKept = 3;

/** Keeps the counts of one import. */
export class Tally {
  /** Those that were already in the log, and those that were added. */
  eventsDone = 0;
  private readonly flags = new Map<string | null, Flagged[]>();

  constructor(
    private readonly report: ImportReport,
    private readonly onChange: () => void,
  ) {}

  addTask({ runs, comments }: Dossier): void {
    const { found } = this.report;
    found.tasks++;
    found.runs += runs.length;
    found.comments += comments.length;
    this.onChange();
  }

  addRecords(records: { type: Draft['type'] }[]): void {
    const { added } = this.report;
    const count = (wanted: Draft['type']): number => records.filter(({ type }) => type === wanted).length;
    const events = count('event');
    added.records += records.length;
    added.tasks += count('mirror.created');
    added.runs += count('mirror.run_created');
    added.events += events;
    this.eventsDone += events;
    this.onChange();
  }

  addFlags(task: string | null, flagged: Flagged[]): void {
    if (flagged.length > 0) this.flags.set(task, [...(this.flags.get(task) ?? []), ...flagged]);
  }

  /** A task that is planned again starts from what the log then holds. */
  forgetFlags(task: string): void {
    this.flags.delete(task);
  }

  refuse(task: string, { code, detail }: { code: string; detail: string }): void {
    this.report.refused.push({ task, code, detail });
  }

  finish(): ImportReport {
    const totals = new Map<ReportFlag, ImportReport['flagged'][number]>();
    for (const [task, flagged] of this.flags) {
      for (const { flag, count, first } of flagged) {
        const total = totals.get(flag) ?? { flag, count: 0, examples: [] };
        totals.set(flag, total);
        total.count += count;
        const isNew = total.examples.every((example) => example.task !== task);
        if (isNew && total.examples.length < examplesKept) total.examples.push({ task, row: first });
      }
    }
    return { ...this.report, flagged: [...totals.values()].sort((a, b) => a.flag.localeCompare(b.flag)) };
  }
}
