import { isJsonObject, NdjsonError, scalars } from '@runledger/protocol';
import { z } from 'zod';
import { Failure } from '../failure.js';
import { documentBytes, type Line, readLines, tooLong } from './lines.js';

/** Where an event stands in its file: on a line, at a place in an array, or both. Each is counted from 1. */
export interface Place {
  line?: number;
  event?: number;
}

export interface Entry {
  value: unknown;
  place: Place;
  /** The task that the event's fixture names. */
  task?: { id: string; title: string | undefined };
}

export function describePlace({ line, event }: Place): string {
  if (event === undefined) return `Line ${line ?? 1}`;
  return line === undefined ? `Event ${event}` : `Line ${line}, event ${event}`;
}

const notJson = Symbol('not JSON');

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return notJson;
  }
}

const badLine = (line: number): Failure => new Failure('json_invalid', `${new NdjsonError(line).message}.`, { line });

/** A file whose first line is JSON by itself is NDJSON, and is read a line at a time. Any other is one document. */
export async function* readEvents(input: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  const lines = readLines(input);
  let first = true;
  for await (const line of lines) {
    if (line.text === '') continue;
    const value = parse(line.text);
    if (value !== notJson) yield* entriesOf(value, line.number);
    else if (first) yield* entriesOf(await readDocument(line, lines), undefined);
    else throw badLine(line.number);
    first = false;
  }
}

async function readDocument(first: Line, rest: AsyncIterable<Line>): Promise<unknown> {
  if (!/^[[{]/.test(first.text)) throw badLine(first.number);
  const texts = [first.text];
  let size = 0;
  for await (const { text } of rest) {
    texts.push(text);
    size += text.length + 1;
    if (size > documentBytes) throw isNdjson(texts) ? badLine(first.number) : tooLong(first.number);
  }
  const document = parse(texts.join('\n'));
  if (document !== notJson) return document;
  throw badLine(first.number + (isNdjson(texts) ? 0 : firstBadLine(texts)));
}

/** Tells NDJSON whose first line is broken from a broken document. */
function isNdjson(texts: string[]): boolean {
  const second = texts.find((text, index) => index > 0 && text !== '');
  return texts[0]?.startsWith('{') === true && second !== undefined && isJsonObject(parse(second));
}

/** JSON.parse does not always say where it failed. But lines before the fault fail only by ending too soon. */
function firstBadLine(texts: string[]): number {
  let [low, high] = [0, texts.findLastIndex((text) => text !== '')];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (onlyEndsTooSoon(`${texts.slice(0, middle + 1).join('\n')}\n`)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function onlyEndsTooSoon(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    return new RegExp(`Unexpected end of JSON|at position ${text.length}\\b`).test(String(error));
  }
}

function* entriesOf(value: unknown, line: number | undefined): Generator<Entry> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield { value: item, place: { line, event: index + 1 } };
  } else if (isFixture(value)) {
    const { events, identity, name } = checkFixture(value);
    const task = identity?.issueId === undefined ? undefined : { id: identity.issueId, title: name };
    for (const entry of entriesOf(events, line)) yield { ...entry, task };
  } else {
    yield { value, place: line === undefined ? { event: 1 } : { line } };
  }
}

const isFixture = (value: unknown): value is Record<string, unknown> =>
  isJsonObject(value) && !('eventType' in value) && ('fixtureVersion' in value || 'events' in value);

const supported = { fixtureVersion: [1], protocolVersion: [1, 2, 3] };

const fixtureSchema = z.object({
  name: z.string().optional(),
  identity: z.object({ issueId: scalars.pathId.optional() }).optional(),
  events: z.array(z.unknown()),
});

function checkFixture(fixture: Record<string, unknown>): z.infer<typeof fixtureSchema> {
  for (const [key, versions] of Object.entries(supported)) {
    if (versions.some((version) => version === fixture[key])) continue;
    const given = key in fixture ? JSON.stringify(fixture[key]) : 'missing';
    throw new Failure('version_unsupported', `The fixture's ${key} is ${given}. Supported: ${versions.join(', ')}.`);
  }
  const { data, error } = fixtureSchema.safeParse(fixture);
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new Failure('fixture_invalid', `The fixture is not valid. ${faults.join('; ')}.`);
}
