import type { Runledger } from '@runledger/client';
import { limits, type Holding } from '@runledger/protocol';
import type { Directory } from '../source/directory.js';
import { readDossiers, type Dossier } from '../source/dossiers.js';
import type { Source } from '../source/source.js';
import type { Subject } from '../source/subjects.js';
import { deletionDraft } from '../translate/issue.js';
import { inOrder, newsFilter, planTask } from './plan.js';
import type { Flagged, ReportFlag, Tally } from './report.js';
import { Sender } from './sender.js';

const maxConflicts = 10;

const idTaken = {
  code: 'task_exists',
  detail: 'Another task has this id. Import into another tenant, with --tenant.',
};

const aboutRun = (flag: ReportFlag, run: string, count: number): Flagged => ({
  flag,
  count,
  first: `heartbeat_runs/${run}`,
});

/** A task that is still to be brought up to date. */
interface Pending {
  dossier: Dossier;
  /** Runs that another task holds. */
  elsewhere: string[];
  conflicts: number;
}

/** Brings mirrors up to one snapshot of Paperclip. */
export class Transfer {
  constructor(
    private readonly source: Source,
    private readonly names: Directory,
    private readonly ledger: Runledger,
    private readonly tally: Tally,
  ) {}

  async copy(subjects: Subject[]): Promise<void> {
    const dossiers = await readDossiers(this.source, subjects);
    let pending = dossiers.map((dossier): Pending => ({ dossier, elsewhere: [], conflicts: 0 }));
    for (let isFirst = true; pending.length > 0; isFirst = false) {
      const { items } = await this.ledger.imports.findHoldings(pending.map(({ dossier }) => dossier.subject.task));
      const sender = new Sender(this.ledger, this.tally);
      for (const [index, task] of pending.entries()) {
        const holding = items[index];
        if (holding) await this.copyTask(task, holding, sender);
      }
      await sender.finish();
      if (isFirst) for (const { runs } of items) for (const { events } of runs) this.tally.eventsDone += events;
      pending = pending.flatMap((task) => this.again(task, sender));
    }
    for (const dossier of dossiers) this.tally.addTask(dossier);
  }

  /** Closes the mirrors of the chosen companies whose issues are gone. Returns how many there are. */
  async closeDeleted(): Promise<number> {
    const gone = new Map<string, string>();
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page = await this.ledger.imports.listMirrors({ cursor });
      for (const { task, ref, group } of page.items) {
        const issue = /^issues\/(.+)#/.exec(ref)?.[1];
        const isGone = issue !== undefined && !(this.names.hasIssue(issue) && this.names.task(issue) === task);
        if (isGone && this.names.companies.has(group)) gone.set(task, issue);
      }
      cursor = page.nextCursor;
    }
    const sender = new Sender(this.ledger, this.tally);
    const tasks = [...gone.keys()];
    for (let start = 0; start < tasks.length; start += limits.pageItems) {
      const { items } = await this.ledger.imports.findHoldings(tasks.slice(start, start + limits.pageItems));
      for (const holding of items) {
        const draft = deletionDraft(gone.get(holding.task) ?? '', this.source.takenAt);
        await sender.send(holding.task, holding.revision, newsFilter(holding)(draft));
      }
    }
    await sender.finish();
    for (const [task, refusal] of sender.refusals) this.tally.refuse(task, refusal);
    return gone.size;
  }

  private async copyTask({ dossier, elsewhere }: Pending, holding: Holding, sender: Sender): Promise<void> {
    const { task } = holding;
    const runs = dossier.runs.filter(({ run }) => !elsewhere.includes(run.id));
    const plan = planTask(this.source, this.names, { ...dossier, runs }, holding);
    if (plan && holding.revision > 0 && holding.ref !== plan.ref) {
      this.tally.refuse(task, idTaken);
      return;
    }
    this.tally.forgetFlags(task);
    this.tally.addFlags(task, [...holding.flagged, ...elsewhere.map((run) => aboutRun('run_elsewhere', run, 1))]);
    if (!plan) return;

    let { revision } = holding;
    for await (const drafts of inOrder(plan)) {
      await sender.send(task, revision, drafts);
      if (sender.refusals.has(task)) return;
      revision += drafts.length;
    }
    for (const { run, unread } of plan.readers.values())
      if (unread !== 0) this.tally.addFlags(task, [aboutRun('events_differ', run, Math.abs(unread))]);
  }

  /** A stream moves when a reply is lost or another import runs. Planning again from what it holds loses nothing. */
  private again(task: Pending, sender: Sender): Pending[] {
    const id = task.dossier.subject.task;
    const refusal = sender.refusals.get(id);
    if (!refusal) return [];
    if (refusal.code === 'run_id_conflict') return [{ ...task, elsewhere: [...task.elsewhere, ...refusal.runs] }];
    if (refusal.code === 'mirror_moved' && task.conflicts < maxConflicts)
      return [{ ...task, conflicts: task.conflicts + 1 }];
    this.tally.refuse(id, refusal);
    return [];
  }
}
