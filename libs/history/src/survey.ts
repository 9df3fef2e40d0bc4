import type { Time } from '@runledger/domain';
import {
  contextNow,
  eachTask,
  emptySnapshot,
  refusedBy,
  Rejection,
  taskStream,
  type Answer,
  type Caller,
  type Ledger,
  type LoadedTask,
} from '@runledger/ledger';
import { LogUnavailableError } from '@runledger/log';
import type { BodyOf, QueryOf, ResponseOf } from '@runledger/protocol';
import { answerChange, firstDivergence } from './diff.js';
import { lastMsOf } from './moment.js';
import { chooseRules, knownRules, policyChanges, type RulesById } from './policies.js';
import { replayEntries } from './replay.js';
import { entriesOf, stepsOf } from './steps.js';

/** An answer ends after about this many records, so that the caller sees progress and other requests get a turn. */
const recordsPerAnswer = 20_000;

interface Scope {
  tasks?: readonly string[];
  cursor?: string;
}

/** Visits the chosen tasks, or the next stretch of all that the caller may see. Returns the cursor to go on from. */
async function survey(
  ledger: Ledger,
  { tenant, everyTenant }: Caller,
  { tasks, cursor }: Scope,
  visit: (task: LoadedTask, rulesById: RulesById) => void | Promise<void>,
): Promise<Answer<string | null>> {
  const visitAll = async (page: readonly LoadedTask[]): Promise<void> => {
    const rulesById = await knownRules(ledger);
    for (const task of page) await visit(task, rulesById);
  };
  if (tasks) {
    const load = async (taskId: string): Promise<LoadedTask> => {
      return { tenant, taskId, loaded: await ledger.log.load(taskStream(tenant, taskId), 0) };
    };
    const chosen = await Promise.all([...new Set(tasks)].map(load));
    const missing = chosen.find(({ loaded }) => !loaded.head);
    if (missing) return refusedBy('task_not_found', { taskId: missing.taskId });
    await visitAll(chosen);
    return null;
  }

  if (cursor !== undefined && !ledger.log.isPosition(cursor))
    return new Rejection(400, 'invalid_request', 'The cursor is not one that this ledger gave.');
  let records = 0;
  for await (const page of eachTask(ledger, { after: cursor, tenant: everyTenant ? undefined : tenant })) {
    await visitAll(page.tasks);
    // Passing over other tenants' streams takes time too.
    records += page.tasks.reduce((sum, { loaded }) => sum + loaded.records.length, 500);
    if (records >= recordsPerAnswer && !page.atEnd) return page.position;
  }
  return null;
}

export async function replayTasks(
  ledger: Ledger,
  caller: Caller,
  { task, cursor }: QueryOf<'replay'>,
): Promise<Answer<ResponseOf<'replay'>>> {
  const found: Omit<ResponseOf<'replay'>, 'nextCursor'> = { tasks: 0, decisions: 0, mismatches: [] };
  const scope = { tasks: task === undefined ? undefined : [task], cursor };
  const nextCursor = await survey(ledger, caller, scope, ({ tenant, taskId, loaded }, rulesById) => {
    const { decisions, mismatches } = replayEntries(taskId, entriesOf(loaded.records), rulesById);
    found.tasks++;
    found.decisions += decisions;
    for (const mismatch of mismatches) found.mismatches.push({ tenant, ...mismatch });
  });
  return nextCursor instanceof Rejection ? nextCursor : { ...found, nextCursor };
}

export async function diffRules(
  ledger: Ledger,
  caller: Caller,
  request: BodyOf<'diffRules'>,
): Promise<Answer<ResponseOf<'diffRules'>>> {
  const proposed = await chooseRules(ledger, request);
  if (proposed instanceof Rejection) return proposed;
  const { current } = ledger.rules;
  const isInPeriod = periodOf(request);
  if (isInPeriod instanceof Rejection) return isInPeriod;

  const found: Pick<ResponseOf<'diffRules'>, 'examined' | 'tasks' | 'decisions' | 'unreadable'> = {
    examined: 0,
    tasks: [],
    decisions: [],
    unreadable: [],
  };
  const examine = async ({ tenant, taskId, loaded }: LoadedTask, rulesById: RulesById): Promise<void> => {
    const entries = entriesOf(loaded.records);
    if (!entries.some(({ at }) => isInPeriod(at))) return;
    const { steps, task } = stepsOf(taskId, entries);
    const context = await contextNow(ledger, { ...emptySnapshot(tenant, taskId), head: loaded.head, task });
    const change = answerChange(current, proposed, task, context);
    const divergence = firstDivergence(steps, proposed, rulesById, isInPeriod);
    found.examined++;
    if (change) found.tasks.push({ tenant, ...change });
    if (divergence) found.decisions.push({ tenant, ...divergence });
  };
  const nextCursor = await survey(ledger, caller, request, (task, rulesById) =>
    examine(task, rulesById).catch((error: unknown) => {
      if (error instanceof LogUnavailableError) throw error;
      // Activation begins with a diff, so one bad record would otherwise freeze the rules of every tenant.
      found.unreadable.push({ tenant: task.tenant, id: task.taskId, error: String(error) });
    }),
  );
  if (nextCursor instanceof Rejection) return nextCursor;
  const changes = policyChanges(current.policy, proposed.policy).map(({ alone, ...change }) => change);
  return { rules: { before: current.id, after: proposed.id }, changes, ...found, nextCursor };
}

function periodOf({ from, to }: BodyOf<'diffRules'>): Answer<(at: Time) => boolean> {
  if (from === undefined && to === undefined) return () => true;
  const firstMs = from === undefined ? -Infinity : Date.parse(from);
  const lastMs = to === undefined ? Infinity : lastMsOf(to);
  if (firstMs > lastMs) return new Rejection(400, 'invalid_request', 'The period ends before it begins.');
  return (at) => Date.parse(at) >= firstMs && Date.parse(at) <= lastMs;
}
