import { checkPrpEvent, JsonDepthError, limits, maskedJson, type PrpEvent, scalars } from '@runledger/protocol';
import { Failure } from '../failure.js';
import { describePlace, type Entry, type Place } from './read-events.js';
import type { Extent, Spool } from './spool.js';

/** One request's events as a JSON array, and the place of each as another. */
interface Batch {
  events: Extent;
  places: Extent;
}

export interface RunPlan {
  runId: string;
  task: Entry['task'];
  sourceInstanceId: string;
  sessionId: string | undefined;
  /** A run that exists may have a binding for each of its attempts. A new one has only the first. */
  otherBinding?: Failure;
  events: number;
  batches: Batch[];
}

interface Gathering {
  texts: string[];
  places: Place[];
}

/** Checks every event of a file and sorts them into requests, by run, in the order that the runs first appear. */
export async function planRuns(
  entries: AsyncIterable<Entry>,
  spool: Spool,
  onProgress: (events: number) => void,
): Promise<RunPlan[]> {
  const plans = new Map<string, RunPlan>();
  const gathering = new Map<RunPlan, Gathering>();
  let gatheredBytes = 0;
  let count = 0;
  const spill = (plan: RunPlan, { texts, places }: Gathering): void => {
    plan.batches.push({ events: spool.put(`[${texts.join(',')}]`), places: spool.put(JSON.stringify(places)) });
    gathering.delete(plan);
  };
  const spillAll = (): void => {
    for (const [plan, gathered] of gathering) spill(plan, gathered);
    gatheredBytes = 0;
  };

  for await (const entry of entries) {
    const { event, json, bytes } = check(entry);
    const plan = plans.get(event.runId) ?? newPlan(event, entry);
    plans.set(event.runId, plan);
    plan.sessionId ??= event.normalizedSessionId;
    plan.otherBinding ??= otherBinding(plan, event, entry.place);
    // One bound on all runs together also keeps each request within its own.
    if (gatheredBytes + bytes + '[]'.length > limits.batchBytes) spillAll();
    const gathered = gathering.get(plan) ?? { texts: [], places: [] };
    gathering.set(plan, gathered);
    gathered.texts.push(json);
    gathered.places.push(entry.place);
    gatheredBytes += bytes + ','.length;
    plan.events++;
    if (gathered.texts.length === limits.requestEvents) spill(plan, gathered);
    onProgress(++count);
  }
  spillAll();
  if (count === 0) throw new Failure('no_events', 'It holds no events.');
  return [...plans.values()];
}

const refusal = (code: string, place: Place, detail: string): Failure =>
  new Failure(code, `${describePlace(place)}: ${detail}`, { ...place });

function check({ value, place }: Entry): { event: PrpEvent; json: string; bytes: number } {
  const checked = checkPrpEvent(value);
  if (!checked.ok) throw refusal('native_event_schema_invalid', place, `${checked.detail}.`);
  try {
    // The ledger measures an event after masking, but is sent it as it was, as a runner would send it.
    const masked = maskedJson(value);
    const json = masked.value === value ? masked.json : JSON.stringify(value);
    const bytes = Buffer.byteLength(json);
    const size = Math.max(bytes, Buffer.byteLength(masked.json));
    if (size <= limits.eventBytes) return { event: checked.event, json, bytes };
    throw refusal('event_too_large', place, `The event has ${size} bytes, and the limit is ${limits.eventBytes}.`);
  } catch (error) {
    throw error instanceof JsonDepthError ? refusal('json_too_deep', place, `${error.message}.`) : error;
  }
}

function newPlan(event: PrpEvent, { task, place }: Entry): RunPlan {
  const { runId, normalizedSessionId: sessionId } = event;
  const fault = scalars.pathId.safeParse(runId).error?.issues[0];
  if (fault) throw refusal('native_event_schema_invalid', place, `runId: ${fault.message}.`);
  return { runId, task, sourceInstanceId: runnerOf(event), sessionId, events: 0, batches: [] };
}

function otherBinding(plan: RunPlan, event: PrpEvent, place: Place): Failure | undefined {
  const sameSession = (event.normalizedSessionId ?? plan.sessionId) === plan.sessionId;
  if (sameSession && runnerOf(event) === plan.sourceInstanceId) return undefined;
  const field = sameSession ? 'sourceInstanceId' : 'normalizedSessionId';
  return refusal('native_event_binding_mismatch', place, `Its ${field} is not that of the run's earlier events.`);
}

const runnerOf = ({ sourceKind, sourceInstanceId }: PrpEvent): string =>
  sourceKind === 'control_plane' ? sourceInstanceId.replace(/:control$/, '') : sourceInstanceId;
