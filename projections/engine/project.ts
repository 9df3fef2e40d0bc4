import { pendingWork, view, wakeAt, type Context, type Rules, type TaskState, type Time } from '@runledger/domain';
import { revisionOf } from '@runledger/ledger';
import { failureAt, type Failure, type Fold } from './folds.js';
import type { Neighbours, Situation } from './neighbours.js';
import { links, parked, timers, type Projection, type Row, type Table } from './projection.js';
import type { Slot } from './tables.js';

/** A set of tables to write, and the rules that its rows are made under. */
export interface Target {
  slot: Slot;
  rules: Rules;
  tables: readonly Table[];
  projections: readonly Projection[];
}

/** What one task has in one set of tables. */
export class Projected {
  wakeAt: Time | null = null;
  /** By table: the rows as JSON, with commas between them. */
  private readonly json = new Map<Table, string>();
  private readonly failures: Row[] = [];

  constructor(
    readonly fold: Fold,
    readonly target: Target,
  ) {}

  rowsIn(table: Table): string {
    return this.json.get(table) ?? '';
  }

  set(table: Table, rows: readonly Row[]): void {
    const { snapshot, order } = this.fold;
    const own = { tenant: snapshot.tenant, task_id: snapshot.task.id, task_order: order };
    this.json.set(table, rows.map((row) => JSON.stringify({ ...row, ...own })).join());
  }

  /** A parked task has no rows, since old ones would be wrong, and could hold text that is erased later. */
  park(table: Table, failure: Failure): void {
    this.set(table, []);
    this.failures.push({ projection: table.name, ...failure });
    this.set(parked, this.failures);
  }
}

export async function project(fold: Fold, targets: readonly Target[], neighbours: Neighbours): Promise<Projected[]> {
  const failed = (error: unknown): Failure => failureAt(revisionOf(fold.snapshot), error);
  const situation = fold.failure ?? (await neighbours.situation(fold).catch(failed));
  return targets.map((target) => {
    const projected = new Projected(fold, target);
    const parkAll = (failure: Failure): void => target.projections.forEach((table) => projected.park(table, failure));
    try {
      if ('error' in situation) parkAll(situation);
      else fill(projected, situation, failed);
    } catch (error) {
      parkAll(failed(error));
    }
    return projected;
  });
}

function fill(projected: Projected, situation: Situation, failed: (error: unknown) => Failure): void {
  const { fold, target } = projected;
  const { context, workspaceLink } = situation;
  const { task: state } = fold.snapshot;
  const answers = view(target.rules, state, context);
  const owed = pendingWork(target.rules, state, context);
  const work = owed && owed.dueAt <= context.now ? owed : null;

  const wakes = wakeAt(target.rules, state, context);
  const ticks = wakes !== null && wakes <= context.now;
  const times = [wakes, owed?.dueAt].filter((time) => time != null).filter((time) => time > context.now);
  projected.wakeAt = times.sort()[0] ?? null;
  if (ticks || projected.wakeAt)
    projected.set(timers, [{ wake_at: projected.wakeAt, tick_at: ticks ? wakes : null, ticks: 0 }]);
  const watchesWorkspace =
    workspaceLink && JSON.stringify([answers, owed]) !== withOtherHolder(target.rules, state, context);
  projected.set(
    links,
    [...situation.links, ...(watchesWorkspace ? [workspaceLink] : [])].map((link) => ({ ...link })),
  );

  const task = { id: state.id, title: fold.title ?? null, state, answers, work };
  for (const projection of target.projections) {
    try {
      projected.set(projection, projection.rows(task));
    } catch (error) {
      projected.park(projection, failed(error));
    }
  }
}

/** The task's answers and work if its workspace were held when it is free, or free when it is held. */
function withOtherHolder(rules: Rules, task: TaskState, context: Context): string {
  const holder = context.workspace?.holder ? null : { taskId: '', runId: '', revision: 0, unproven: false };
  const other = { ...context, workspace: { claim: null, holder } };
  return JSON.stringify([view(rules, task, other), pendingWork(rules, task, other)]);
}
