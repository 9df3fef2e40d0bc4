import type { EntryOf, Observation } from '@runledger/domain';
import { identifier, maskEvent, observe, valueAt, type Source } from '@runledger/ledger';
import {
  canonicalJson,
  checkPrpEvent,
  factSchema,
  isJsonObject,
  JsonDepthError,
  maskedJson,
  type Fact,
  type ImportFlag,
  type ImportRecord,
  type PrpEvent,
} from '@runledger/protocol';
import { decodePayload } from '../codec.js';
import { hasDigest } from '../digests.js';

export type EventRecord = Extract<ImportRecord, { type: 'event' }>;

type Logged = EntryOf<'mirror.logged'>['data'];
type Timing = Extract<Fact, { type: 'run.startup.step' | 'run.phase.timing' }>;

export type PreparedEvent = { content: string; flags: ImportFlag[] } & (
  | { type: 'runner.event'; eventType: string; source: Source; data: Observation | null }
  | { type: 'mirror.logged'; data: Logged }
  | { type: Timing['type']; data: Timing['data'] & { generation: number } }
);

const shown = (shows: Logged['shows'], types: string): [string, Logged['shows']][] =>
  types.split(' ').map((type) => [type, shows]);

/** What Paperclip's server logs itself. Any other type may have been work. */
const serverEvents = new Map([
  ...shown('process', 'native.process_start_requested native.process_identity_recorded adapter.invoke'),
  ...shown('stop', 'native.local_process_stopped'),
  ...shown('work', 'harness.ready session.started session.resumed session.updated turn.started provider.event'),
  ...shown('work', 'provider.rpc_result native.stopped_text_turn_verified native.cleanup.event'),
  ...shown(null, 'lifecycle error native.recovery.transition native.attachment_staging_cleanup_failed'),
  ...shown(null, 'run.startup.step run.phase.timing run.performance.span run.presentation.resolved'),
]);

/** Decodes, checks, masks and extracts one row of `heartbeat_run_events`. Whatever is wrong with it, it is kept. */
export function prepareEvent(record: EventRecord): PreparedEvent {
  const flags = [...(record.flags ?? [])];
  if (flags.includes('too_large')) return asText(record, flags);
  const payload = record.payload === null ? null : decodePayload(record.payload);
  if (payload === undefined) return asText(record, [...flags, 'unreadable']);
  try {
    const envelope = valueAt(payload, 'prpEvent');
    if (envelope === undefined) return asServerEvent(record, payload, flags);
    const masked = maskEvent(envelope);
    const checked = checkPrpEvent(envelope);
    if (checked.ok && checked.event.runId === record.run) return asRunnerEvent(record, checked.event, masked, flags);
    return asLogged(record, { payload }, 'work', [...flags, 'unreadable', ...digestFlags(record, envelope)]);
  } catch (error) {
    if (error instanceof JsonDepthError) return asText(record, [...flags, 'unreadable']);
    throw error;
  }
}

function asRunnerEvent(
  { digest }: EventRecord,
  event: PrpEvent,
  masked: { value: unknown; json: string },
  flags: ImportFlag[],
): PreparedEvent {
  const { eventType, sourceEventId: eventId, sourceInstanceId: instanceId, sourceKind: kind, sourceSeq: seq } = event;
  const isMasked = masked.value !== event;
  const isDamaged = digest !== null && !hasDigest(isMasked ? canonicalJson(event) : masked.json, digest);
  // Masking replaces strings with strings, so the shape that was checked still holds.
  const seen = observe(masked.value as PrpEvent);
  if (seen?.signal === 'action_started' && seen.channel === 'unknown') flags.push('unknown_type');
  if (digest === null) flags.push('digest_missing');
  if (isDamaged) flags.push('digest_mismatch');
  if (isMasked) flags.push('masked');
  // An event that is not the one that was written proves only that the runner may have acted.
  const data = isDamaged ? ({ signal: 'effect' } as const) : seen;
  const source = { attempt: 1, eventId, instanceId, kind, seq };
  return { type: 'runner.event', eventType, source, data, content: masked.json, flags };
}

function asServerEvent(record: EventRecord, payload: unknown, flags: ImportFlag[]): PreparedEvent {
  const { eventType, columns } = record;
  const shows = serverEvents.get(eventType);
  if (shows === undefined) flags.push('unknown_type');
  const cleanup = valueAt(payload, 'nativeCleanupEvent');
  if (record.digest !== null) flags.push(...digestFlags(record, cleanup ?? payload));
  // Only a row with no source is the server's own word. A runner cannot vouch that it has stopped.
  const isOwnWord = columns?.sourceEventId == null;
  const logged = asLogged(record, { payload }, shows === undefined || !isOwnWord ? 'work' : shows, flags);
  const timing = isOwnWord ? asTiming(eventType, payload) : undefined;
  return timing ? { ...logged, type: timing.type, data: { ...timing.data, generation: 1 } } : logged;
}

function asTiming(type: string, data: unknown): Timing | undefined {
  if ((type !== 'run.startup.step' && type !== 'run.phase.timing') || !isJsonObject(data)) return undefined;
  const fact = factSchema.safeParse({ sourceInstanceId: 'paperclip', sourceSeq: 1, generation: 1, type, data }).data;
  return fact?.type === type ? fact : undefined;
}

function digestFlags({ digest }: EventRecord, hashed: unknown): ImportFlag[] {
  if (digest === null) return ['digest_missing'];
  return hasDigest(canonicalJson(hashed), digest) ? [] : ['digest_mismatch'];
}

const asText = (record: EventRecord, flags: ImportFlag[]): PreparedEvent =>
  asLogged(record, { payloadText: record.payload }, 'work', flags);

function asLogged(record: EventRecord, kept: object, shows: Logged['shows'], flags: ImportFlag[]): PreparedEvent {
  const row = { ...record.columns, eventType: record.eventType, sourcePayloadSha256: record.digest, ...kept };
  const { value, json } = maskedJson(row);
  const data = { eventType: identifier(String(valueAt(value, 'eventType'))), shows };
  return { type: 'mirror.logged', data, content: json, flags: value === row ? flags : [...flags, 'masked'] };
}
