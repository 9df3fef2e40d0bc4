import { exists, findRun, type Entry, type MirrorFact } from '@runledger/domain';
import {
  joinsSpan,
  jsonTooDeep,
  observe,
  prepareAll,
  Rejection,
  validate,
  valueAt,
  type Answer,
  type Caller,
  type Ledger,
  type Transaction,
} from '@runledger/ledger';
import {
  importRecordSchema,
  JsonDepthError,
  maskedJson,
  type Author,
  type Flagged,
  type ImportFlag,
  type ImportRecord,
  type PrpEvent,
  type ResponseOf,
} from '@runledger/protocol';
import { z } from 'zod';
import { countFlags } from '../flagged.js';
import { prepareEvent, type PreparedEvent } from './prepare-event.js';

type Reply = ResponseOf<'importRecords'>;
type Prepared = PreparedEvent | { type: MirrorFact['type']; data: object; content: string; flags: ImportFlag[] };

interface Item {
  record: ImportRecord;
  prepared: Prepared;
}

const wellFormed = z.compile(importRecordSchema);

/** The tasks of a request are written side by side, and one that is refused does not hold back the others. */
export async function importRecords(ledger: Ledger, caller: Caller, values: unknown[]): Promise<Answer<Reply>> {
  const items = prepareAll(values, prepare);
  if (items instanceof Rejection) return items;
  const tasks = new Map<string, Item[]>();
  for (const item of items) {
    const own = tasks.get(item.record.task);
    if (own) own.push(item);
    else tasks.set(item.record.task, [item]);
  }
  return { items: await Promise.all([...tasks].map(([task, own]) => importTask(ledger, caller, task, own))) };
}

function prepare(value: unknown): Answer<Item> {
  // The value itself is kept, because zod's copy would lose a `__proto__` key.
  const record = z.validate(wellFormed, value) ? value : validate(importRecordSchema, value, 'record');
  if (record instanceof Rejection) return record;
  if (record.type === 'event') return { record, prepared: prepareEvent(record) };
  try {
    const content = maskedJson(record.content);
    // Masking replaces strings with strings, so the shape that was checked still holds.
    const given = maskedJson(record.data).value as object;
    const data = record.type === 'mirror.result_saved' ? claimIn(content.value, record.data.accepted) : given;
    return { record, prepared: { type: record.type, data, content: content.json, flags: record.flags ?? [] } };
  } catch (error) {
    if (error instanceof JsonDepthError) return jsonTooDeep;
    throw error;
  }
}

/** A saved result has the shape of the event that announces it, so one extractor reads both. */
function claimIn(content: unknown, accepted: boolean): object {
  const seen = observe({ eventType: 'run.result.accepted', payload: valueAt(content, 'payload') } as PrpEvent);
  return { claim: accepted && seen?.signal === 'result' ? seen : null };
}

async function importTask(
  ledger: Ledger,
  { tenant, author }: Caller,
  task: string,
  items: Item[],
): Promise<Reply['items'][number]> {
  const newRuns = items.flatMap(({ record }) => (record.type === 'mirror.run_created' ? [record.run] : []));
  let taken: string[] = [];
  const answer = await ledger.writer.transact(tenant, task, async (transaction) => {
    const flagged = write(transaction, author, items);
    if (flagged instanceof Rejection) return flagged;
    const reserved = await Promise.all(newRuns.map((run) => ledger.runIds.reserve(tenant, run, task, author)));
    taken = newRuns.filter((_, index) => !reserved[index]);
    return taken.length > 0 ? new Rejection(409, 'run_id_conflict', 'Another task has a run with this id.') : flagged;
  });
  if (!(answer instanceof Rejection)) return { task, flagged: answer, refusal: null };
  return { task, flagged: [], refusal: { code: answer.code, detail: answer.detail, runs: taken } };
}

function write(transaction: Transaction, author: Author, items: Item[]): Answer<Flagged> {
  const flagged: Flagged = [];
  const lastEvents = new Map<string, Item>();
  for (const item of items) if (item.record.type === 'event') lastEvents.set(item.record.run, item);

  for (const item of items) {
    const { record, prepared } = item;
    const refusal = misfit(transaction, record);
    if (refusal) return refusal;
    countFlags(flagged, prepared.flags, record.ref);
    add(transaction, author, item, record.type === 'event' && lastEvents.get(record.run) === item);
  }
  return flagged;
}

function misfit({ task, revision }: Transaction, record: ImportRecord): Rejection | undefined {
  if (exists(task) && !task.mirror)
    return new Rejection(409, 'task_exists', 'A task that is not a mirror has this id.');
  if (record.revision !== revision + 1)
    return new Rejection(409, 'mirror_moved', `The task is at revision ${revision}. Look up what it holds.`);
  const begins = (record.type === 'mirror.created') === exists(task);
  const strays =
    'run' in record && (record.type === 'mirror.run_created') === (findRun(task, record.run) !== undefined);
  if (!begins && !strays) return undefined;
  return new Rejection(
    400,
    'invalid_request',
    `${record.ref}: a task or run is created once, before its other records.`,
  );
}

/** A run's last event in each request is given `data`, so that loading the task shows where the import stands. */
function add(transaction: Transaction, importer: Author, { record, prepared }: Item, isLast: boolean): void {
  const { at, ref } = record;
  const { type, content, flags } = prepared;
  const runId = 'run' in record ? record.run : undefined;
  const origin = { at, kind: type.endsWith('_seen') ? 'snapshot' : 'event', ref, system: 'paperclip' } as const;
  const author = 'actor' in record ? { ...importer, onBehalfOf: record.actor } : importer;
  const runner = prepared.type === 'runner.event' ? prepared : undefined;

  if (runner && runId !== undefined && runner.data === null && flags.length === 0 && !isLast) {
    if (joinsSpan(transaction.spans, runId, runner.source)) {
      transaction.addOutput(author, runId, runner.eventType, runner.source, content, origin);
      return;
    }
  }
  const data = { ...(prepared.data ?? { signal: 'output' }), ...(flags.length > 0 && { flags }) };
  const place = { revision: record.revision, at, author, ...(runId && { runId }), ...(runner && { attempt: 1 }) };
  // The compiler cannot follow `type` and `data` through a spread together.
  const entry = { ...place, type, data } as Entry;
  transaction.addImported(entry, { type: runner?.eventType, source: runner?.source, content, origin });
}
