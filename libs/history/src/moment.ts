import {
  bareContext,
  exists,
  view,
  type Context,
  type Entry,
  type Rules,
  type TaskState,
  type Time,
} from '@runledger/domain';
import {
  advance,
  ContextReader,
  contextNow,
  emptySnapshot,
  readTask,
  refusedBy,
  Rejection,
  taskStream,
  textAt,
  timeAfter,
  withTexts,
  type Answer,
  type Ledger,
  type Snapshot,
  type Surroundings,
} from '@runledger/ledger';
import type { Head, LoadedStream, Log, RecordOutline } from '@runledger/log';
import type { QueryOf, TaskView } from '@runledger/protocol';
import { chooseRules } from './policies.js';
import { entriesOf } from './steps.js';

/** A task, and everything around it, as it stood at one moment. */
export interface Moment {
  snapshot: Snapshot;
  entries: Entry[];
  context: Context;
  /** The rules that were then in force. */
  rules: Rules;
}

/** A cut through the whole log. In each stream it takes the records up to some revision. */
interface Cut {
  now: Time;
  takes: (record: RecordOutline) => boolean;
}

/** An imported record keeps the time at which it happened. */
const timeOf = ({ header }: RecordOutline): Time => header.origin?.at ?? header.recordedAt;

/** Times are shown in whole seconds, and one that is pasted back must take in the record that it was shown for. */
export const lastMsOf = (time: string): number => Date.parse(time) + (time.includes('.') ? 0 : 999);

const cutAt = (now: Time): Cut => ({ now, takes: (record) => timeOf(record) <= now });

/** Reads what stood around a task at some time. */
export const contextAt =
  (ledger: Ledger, tenant: string) =>
  (task: TaskState, now: Time): Promise<Context> =>
    new ContextReader(surroundings(ledger, cutAt(now))).read(tenant, task, bareContext(now, 0));

export async function readMoment(
  ledger: Ledger,
  tenant: string,
  taskId: string,
  at: string | number | undefined,
): Promise<Answer<Moment>> {
  const { log } = ledger;
  const empty = emptySnapshot(tenant, taskId);
  const whole = await log.load(empty.stream, 0);
  if (!whole.head) return refusedBy('task_not_found');
  await ledger.rules.stream.refresh();
  if (at === undefined) {
    const snapshot = advance(empty, whole);
    if (!exists(snapshot.task)) return refusedBy('task_not_found');
    const context = await contextNow(ledger, snapshot);
    return { snapshot, entries: entriesOf(whole.records), context, rules: ledger.rules.current };
  }

  const found = await locate(ledger, empty.stream, whole.head, String(at));
  if (found instanceof Rejection) return found;
  const { cut, revision } = found;
  const part = through(whole, revision);
  const snapshot = advance(empty, part);
  const bare = bareContext(cut.now, revision);
  const context = await new ContextReader(surroundings(ledger, cut)).read(tenant, snapshot.task, bare);
  const { history, stream, current } = ledger.rules;
  const activation = await lastTaken(log, stream.name, stream.revision, cut);
  const rules = history[(activation?.header.revision ?? 1) - 1] ?? current;
  return { snapshot, entries: entriesOf(part.records), context, rules };
}

async function locate(
  { log, clock }: Ledger,
  stream: string,
  head: Head,
  at: string,
): Promise<Answer<{ cut: Cut; revision: number }>> {
  if (/^\d+$/.test(at)) {
    const revision = Number(at);
    const record = revision <= head.revision ? await outlineAt(log, stream, revision) : undefined;
    if (!record) return new Rejection(404, 'revision_not_found', `The task's newest revision is ${head.revision}.`);
    return { revision, cut: { now: timeOf(record), takes: ({ position }) => position <= record.position } };
  }
  const now = new Date(Math.min(lastMsOf(at), Date.parse(timeAfter(clock, head)))).toISOString();
  const cut = cutAt(now);
  const last = await lastTaken(log, stream, head.revision, cut);
  return last
    ? { cut, revision: last.header.revision }
    : new Rejection(404, 'task_not_found', 'The task did not exist yet at that time.');
}

/** The head keeps the whole stream's hash, which does no harm: nothing is appended to the past. */
const through = ({ head, records }: LoadedStream, revision: number): LoadedStream => ({
  head: head && revision > 0 ? { ...head, revision } : null,
  records: records.filter(({ header }) => header.revision <= revision),
});

function surroundings({ log, workspaces }: Ledger, cut: Cut): Surroundings {
  return {
    async task(tenant, taskId) {
      const whole = await log.load(taskStream(tenant, taskId), 0);
      const revision = whole.records.findLast(cut.takes)?.header.revision ?? 0;
      return advance(emptySnapshot(tenant, taskId), through(whole, revision));
    },
    async newestClaim(tenant, workspace) {
      const { stream } = await workspaces.read(tenant, workspace);
      const claim = await lastTaken(log, stream.name, stream.revision, cut);
      return claim ? { revision: claim.header.revision, taskId: textAt(claim.data, 'taskId') ?? '' } : null;
    },
  };
}

const outlineAt = async (log: Log, stream: string, revision: number): Promise<RecordOutline | undefined> =>
  (await log.readOutlines(stream, { afterRevision: revision - 1, limit: 1 }))[0];

/** A binary search, so that a long stream costs a few reads. */
async function lastTaken(log: Log, stream: string, length: number, cut: Cut): Promise<RecordOutline | undefined> {
  let last: RecordOutline | undefined;
  for (let low = 1, high = length; low <= high;) {
    const middle = Math.floor((low + high) / 2);
    const record = await outlineAt(log, stream, middle);
    if (record && cut.takes(record)) [last, low] = [record, middle + 1];
    else high = middle - 1;
  }
  return last;
}

/** A task's view: now or at a past moment, under the rules then in force or any that ever were. */
export async function readTaskAt(
  ledger: Ledger,
  tenant: string,
  taskId: string,
  query: QueryOf<'getTask'>,
): Promise<Answer<TaskView>> {
  if (query.at === undefined && query.rules === undefined) return readTask(ledger, tenant, taskId);
  const moment = await readMoment(ledger, tenant, taskId, query.at);
  if (moment instanceof Rejection) return moment;
  const rules = await chooseRules(ledger, query, moment.rules);
  return rules instanceof Rejection ? rules : viewAt(ledger.log, moment, rules);
}

export const viewAt = (log: Log, { snapshot, context }: Moment, rules: Rules): Promise<TaskView> =>
  withTexts(log, snapshot, view(rules, snapshot.task, context));
