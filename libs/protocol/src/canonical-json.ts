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
  // There is nothing to trim, but it makes V8 join the many pieces, which the garbage collector would otherwise copy.
  return write(value, 1).trim();
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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
  const members = Object.values(object);
  let text = '';
  for (const { index, first, later } of layoutOf(Object.keys(object))) {
    const member = members[index];
    if (member !== undefined) text += (text === '' ? first : later) + write(member, depth + 1);
  }
  return text === '' ? '{}' : `${text}}`;
}

/** An object's members in canonical order: where each is among its values, and the text that goes before it. */
type Layout = { index: number; first: string; later: string }[];

/** Objects of a few shapes make up nearly all JSON, so their keys are sorted and quoted once. */
const recent = new Map<string | undefined, { keys: string[]; layout: Layout }[]>();
const remembered = { firstKeys: 256, shapesEach: 8, keyText: 512 };

function layoutOf(keys: string[]): Layout {
  const shapes = recent.get(keys[0]) ?? [];
  for (const shape of shapes) if (isSameList(shape.keys, keys)) return shape.layout;

  // Joined, since a template would leave pieces to be joined again at every use.
  const layout = keys
    .map((key, index) => ({ key, index }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ key, index }) => ({
      index,
      first: ['{', quote(key), ':'].join(''),
      later: [',', quote(key), ':'].join(''),
    }));
  if (keys.reduce((length, key) => length + key.length + 4, 0) <= remembered.keyText) {
    if (recent.size >= remembered.firstKeys) recent.clear();
    recent.set(keys[0], [{ keys, layout }, ...shapes.slice(0, remembered.shapesEach - 1)]);
  }
  return layout;
}

function isSameList(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

// Anything but a quote, a backslash, a control character or a surrogate stands for itself.
const mayNeedEscape = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** The test costs far less than a call of JSON.stringify, and most strings pass it. */
function quote(text: string): string {
  return mayNeedEscape.test(text) ? JSON.stringify(text) : `"${text}"`;
}
