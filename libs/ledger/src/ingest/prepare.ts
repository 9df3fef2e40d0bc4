import type { Observation } from '@runledger/domain';
import { checkPrpEvent, JsonDepthError, limits, maskedJson, type PrpEvent } from '@runledger/protocol';
import { Rejection, type Answer } from '../rejection.js';
import { observe } from './observe.js';

export interface PreparedEvent {
  /** As it was sent, so that a resend can be masked under an older version. */
  event: PrpEvent;
  /** Masked, canonical JSON. */
  content: string;
  observation: Observation | null;
}

export const eventTooLarge = new Rejection(
  413,
  'event_too_large',
  `An event may take at most ${limits.eventBytes} bytes. Split or shorten it.`,
);
export const tooManyEvents = new Rejection(
  413,
  'too_many_events',
  `A request may hold at most ${limits.requestEvents} items. Split it.`,
);
export const jsonTooDeep = new Rejection(400, 'json_too_deep', `${new JsonDepthError().message}.`);

const identityFields: ReadonlySet<string> = new Set([
  'sourceEventId',
  'sourceInstanceId',
  'runId',
  'normalizedSessionId',
  'turnId',
  'itemId',
  'eventType',
]);

export const maskEvent = (event: unknown, version?: number): { value: unknown; json: string } =>
  maskedJson(event, { keep: identityFields, version });

/** Validates, masks, canonicalises and extracts. It needs no state, so it is done before the task's turn is taken. */
export function prepareEvent(value: unknown): Answer<PreparedEvent> {
  // The limits come first, because they bound the cost of naming a fault.
  const masked = maskWithinLimits(value);
  if (masked instanceof Rejection) return masked;
  const checked = checkPrpEvent(value);
  if (!checked.ok)
    return new Rejection(400, 'native_event_schema_invalid', `The event is not valid: ${checked.detail}`);
  // Masking replaces strings with strings, so the shape that was checked still holds.
  return { event: checked.event, content: masked.json, observation: observe(masked.value as PrpEvent) };
}

function maskWithinLimits(event: unknown): Answer<{ value: unknown; json: string }> {
  try {
    const masked = maskEvent(event);
    // A character takes at most three bytes, so most events need no counting.
    if (masked.json.length * 3 <= limits.eventBytes || Buffer.byteLength(masked.json) <= limits.eventBytes)
      return masked;
    return eventTooLarge;
  } catch (error) {
    if (error instanceof JsonDepthError) return jsonTooDeep;
    throw error;
  }
}

/** Prepares each item of a request, or names the first that is refused. */
export function prepareAll<Value, Item>(
  values: readonly Value[],
  prepare: (value: Value) => Answer<Item>,
): Answer<Item[]> {
  if (values.length === 0)
    return new Rejection(400, 'invalid_request', 'The request is empty. Send at least one item.');
  if (values.length > limits.requestEvents) return tooManyEvents;
  const items: Item[] = [];
  for (const value of values) {
    const item = prepare(value);
    if (item instanceof Rejection) return item.at({ index: items.length });
    items.push(item);
  }
  return items;
}
