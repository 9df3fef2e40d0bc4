import type { TaskState, Work } from '@runledger/domain';
import type { Answers } from '@runledger/protocol';

/** All that a read model may know of a task. The engine projects the task again whenever any of it changes. */
export interface ProjectedTask {
  id: string;
  /** Null once erased. */
  title: string | null;
  state: TaskState;
  answers: Answers;
  /** What a controller can do for the task at this moment. */
  work: Work | null;
}

export interface Table<Column extends string = string> {
  name: string;
  /** Raise it with any change to the rest. The next start then rebuilds the read models. */
  version: number;
  /** SQL types. Every table also has `tenant`, `task_id` and `task_order`, which sorts tasks as they were created. */
  columns: Record<Column, string>;
  /** Each is what follows `CREATE INDEX ON table`. */
  indexes: readonly string[];
  /** Keeps a second table with a row for each tenant and `by`: the sums, and in `row_count` how many rows they cover. */
  totals?: { by: readonly NoInfer<Column>[]; sum: readonly NoInfer<Column>[] };
}

export type Row<Column extends string = string> = Record<Column, unknown>;

export interface Projection<Column extends string = string> extends Table<Column> {
  /** All of the task's rows. It must depend on nothing but the task. */
  rows(task: ProjectedTask): Row<NoInfer<Column>>[];
}

export const projection = <Column extends string>(definition: Projection<Column>): Projection => definition;

/** Something that a task's rows rest on in another stream, and how it stood when they were made. */
export interface Link {
  topic: string;
  seen: string;
}

/** The engine's own tables are rebuilt and swapped like any other. */
export const links: Table<keyof Link> = {
  name: 'links',
  version: 1,
  columns: { topic: 'text COLLATE "C"', seen: 'text COLLATE "C"' },
  indexes: ['(topic, seen)'],
};

/** At `wake_at` time alone changes the task's rows. From `tick_at` the rules have something to record. */
export const timers: Table<'wake_at' | 'tick_at' | 'ticks'> = {
  name: 'timers',
  version: 1,
  columns: { wake_at: 'timestamptz', tick_at: 'timestamptz', ticks: 'integer' },
  indexes: ['(wake_at) WHERE wake_at IS NOT NULL', '(tick_at) WHERE tick_at IS NOT NULL'],
};

export const parked: Table<'projection' | 'revision' | 'error'> = {
  name: 'parked',
  version: 1,
  columns: { projection: 'text', revision: 'bigint', error: 'text' },
  indexes: [],
};

export const bookkeeping: readonly Table[] = [links, timers, parked];

export interface TaskKey {
  tenant: string;
  taskId: string;
}
