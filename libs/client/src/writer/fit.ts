import type { PrpEvent } from '@runledger/protocol';
import { limits } from '@runledger/protocol/limits.js';
import { maskedJson } from '@runledger/protocol/mask/masked-json.js';
import { localError } from '../error.js';

export interface Serialised {
  json: string;
  bytes: number;
}

interface Bounds {
  characters: number;
  entries: number;
}

const encoder = new TextEncoder();
const cutMark = (what: string): string => `…[cut: ${what}]`;
/** Longer than any id, so that cutting text never changes one. */
const shortestText = 512;

/** Keeps the start of a text, and says how much is missing. The result is at most `characters` long. */
export function cutText(text: string, characters: number): string {
  if (text.length <= characters) return text;
  const kept = text.slice(0, characters - cutMark(`${text.length} characters`).length).replace(/[\ud800-\udbff]$/, '');
  return kept + cutMark(`${text.length - kept.length} characters`);
}

/** A provider chooses turn and item ids. One that the ledger would refuse gets a stable stand-in of its own. */
export function fitId(id: string | undefined): string | undefined {
  if (id === undefined || id === '') return undefined;
  if (typeof id !== 'string' || (id.length <= limits.idLength && !/[\p{Cc}\p{Cs}]/u.test(id))) return id;
  const mark = cutMark(fingerprint(id));
  return id.slice(0, limits.idLength - mark.length).replace(/[\p{Cc}\p{Cs}]/gu, '_') + mark;
}

/** FNV-1a. It only keeps ids apart, and a browser has no synchronous SHA-256. */
function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return hash.toString(16);
}

/** `json` is the event's own serialisation, which is kept whenever it is within the limits. */
export function fitEvent(event: PrpEvent, json: string): Serialised {
  const bytes = encoder.encode(json).length;
  if (!tooDeep(event, 1) && fits(event, bytes)) return { json, bytes };

  // The lists in a result decide the task's status, so dropping a failed check from one would change its meaning.
  for (const bounds of tighterBounds(!event.eventType.startsWith('run.'))) {
    const payload = cut(event.payload, bounds, 2);
    const debug = { ...cutObject(event.debug ?? {}, bounds, 2), runledgerCut: { originalBytes: bytes } };
    const smaller = { ...event, payload, debug };
    const text = JSON.stringify(smaller);
    const size = encoder.encode(text).length;
    if (fits(smaller, size)) return { json: text, bytes: size };
  }
  const detail = `The ${event.eventType} event has ${bytes} bytes, and cannot be cut to ${limits.eventBytes}.`;
  throw localError('event_too_large', detail);
}

/** The ledger measures an event after masking, and a mask can be longer than a short secret, though not by this much. */
const maskGrowth = 8;

function fits(event: object, bytes: number): boolean {
  if (bytes * maskGrowth <= limits.eventBytes) return true;
  return bytes <= limits.eventBytes && encoder.encode(maskedJson(event).json).length <= limits.eventBytes;
}

/** Long texts give way first, and only then long lists and objects. */
function* tighterBounds(mayDropEntries: boolean): Generator<Bounds> {
  for (let characters = limits.eventBytes; characters >= shortestText; characters /= 2) {
    yield { characters, entries: Infinity };
  }
  for (let entries = 65_536; mayDropEntries && entries >= 1; entries /= 4) yield { characters: shortestText, entries };
}

function tooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > limits.jsonDepth || Object.values(value).some((member) => tooDeep(member, depth + 1));
}

function cut(value: unknown, bounds: Bounds, depth: number): unknown {
  if (typeof value === 'string') return cutText(value, bounds.characters);
  if (typeof value !== 'object' || value === null) return value;
  if (depth > limits.jsonDepth) return cutMark('nested too deeply');
  if (!Array.isArray(value)) return cutObject(value, bounds, depth);
  const items = value.slice(0, bounds.entries).map((item) => cut(item, bounds, depth + 1));
  return items.length === value.length ? items : [...items, cutMark(`${value.length - items.length} items`)];
}

function cutObject(object: object, bounds: Bounds, depth: number): Record<string, unknown> {
  const members = Object.entries(object);
  const kept = members.slice(0, bounds.entries).map(([key, member]) => [key, cut(member, bounds, depth + 1)] as const);
  if (kept.length < members.length) kept.push([cutMark(`${members.length - kept.length} members`), null]);
  return Object.fromEntries(kept);
}
