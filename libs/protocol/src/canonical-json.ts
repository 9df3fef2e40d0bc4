import { limits } from './limits.js';

export class JsonDepthError extends Error {
  override readonly name = 'JsonDepthError';

  constructor() {
    super(`JSON may be nested at most ${limits.jsonDepth} levels deep`);
  }
}

/**
 * The form that Paperclip digests: RFC 8785, except that lone surrogates are escaped instead of refused. The text is
 * built directly, because a sorted copy of an object would reorder integer-like keys and lose `__proto__`.
 */
export function canonicalJson(value: unknown): string {
  if (isInOrder(value, 1)) return JSON.stringify(value);
  // There is nothing to trim, but it makes V8 join the many pieces, which the garbage collector would otherwise copy.
  return write(value, 1).trim();
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether JSON.stringify, which is much quicker, gives the same: as for a header, or anything that was read back. */
function isInOrder(value: unknown, depth: number): boolean {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  if (value === null) return true;
  if (depth > limits.jsonDepth) return false;
  if (Array.isArray(value)) return value.every((item) => isInOrder(item, depth + 1));
  if (!isJsonObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return false;
  let previous = '';
  for (const key in value) {
    if (key < previous || !(value[key] === undefined || isInOrder(value[key], depth + 1))) return false;
    previous = key;
  }
  return true;
}

function write(value: unknown, depth: number): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : 'null';
  if (typeof value === 'boolean') return String(value);
  if (value === null || value === undefined) return 'null';
  if (depth > limits.jsonDepth) throw new JsonDepthError();
  if (Array.isArray(value)) return writeArray(value, depth);
  if (isJsonObject(value)) return writeObject(value, depth);
  throw new TypeError(`A ${typeof value} has no JSON form`);
}

function writeArray(items: readonly unknown[], depth: number): string {
  let text = '';
  for (const item of items) text += (text === '' ? '' : ',') + write(item, depth + 1);
  return `[${text}]`;
}

function writeObject(object: Record<string, unknown>, depth: number): string {
  let text = '';
  for (const key of sortedKeys(object)) {
    const member = object[key];
    if (member !== undefined) text += `${text === '' ? '' : ','}${quote(key)}:${write(member, depth + 1)}`;
  }
  return `{${text}}`;
}

/** For the few keys that most objects have, an insertion sort is much quicker than the built-in one. */
function sortedKeys(object: object): string[] {
  const keys = Object.keys(object);
  if (keys.length > 32) return keys.sort();
  keys.forEach((key, index) => {
    let place = index;
    for (let before; place > 0 && (before = keys[place - 1] ?? '') > key; place--) keys[place] = before;
    keys[place] = key;
  });
  return keys;
}

// Anything but a quote, a backslash, a control character or a surrogate stands for itself.
const mayNeedEscape = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** The test costs far less than a call of JSON.stringify, and most strings pass it. */
function quote(text: string): string {
  return mayNeedEscape.test(text) ? JSON.stringify(text) : `"${text}"`;
}
