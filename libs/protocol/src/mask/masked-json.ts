import { canonicalJson, isJsonObject } from '../canonical-json.js';
import type { Masker } from './masker.js';
import { version1 } from './version-1.js';

/** The version that new records are masked under. */
export const maskerVersion = 1;

const maskers = new Map<number, Masker>([[1, version1]]);

export interface MaskOptions {
  version?: number;
  /** Top-level keys whose values are left alone, such as an event's identity. */
  keep?: ReadonlySet<string>;
}

/** Masks well-known credential shapes. The input is never changed, and is itself returned when it holds none. */
export function maskedJson(value: unknown, options: MaskOptions = {}): { value: unknown; json: string } {
  const { version = maskerVersion, keep } = options;
  const masker = maskers.get(version);
  if (!masker) throw new RangeError(`Masker version ${version} is unknown; the newest known is ${maskerVersion}`);

  // This comes first because it also bounds the depth of the walk below.
  const json = canonicalJson(value);
  if (!isSuspect(masker, value, keep)) return { value, json };
  const masked = maskValue(masker, value, keep);
  return masked === value ? { value, json } : { value: masked, json: canonicalJson(masked) };
}

/** A quick look that builds nothing, since few values hold anything to mask. */
function isSuspect(masker: Masker, value: unknown, keep?: ReadonlySet<string>): boolean {
  if (typeof value === 'string') return masker.suspect.test(value);
  if (Array.isArray(value)) return value.some((item) => isSuspect(masker, item));
  if (!isJsonObject(value)) return false;
  for (const key in value) {
    if (!keep?.has(key) && (masker.isSuspectKey(key) || isSuspect(masker, value[key]))) return true;
  }
  return false;
}

function maskValue(masker: Masker, value: unknown, keep?: ReadonlySet<string>): unknown {
  if (typeof value === 'string') return masker.maskText(value);
  if (isJsonObject(value)) return maskObject(masker, value, keep);
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => maskValue(masker, item));
  return items.every((item, index) => Object.is(item, value[index])) ? value : items;
}

function maskObject(masker: Masker, object: Record<string, unknown>, keep?: ReadonlySet<string>): unknown {
  const members = new Map<string, unknown>();
  let changed = false;
  let clashes = 1;
  // Sorted, so that the numbering of clashing keys does not depend on the order in which they were sent.
  for (const key of Object.keys(object).sort()) {
    const member = object[key];
    if (member === undefined) continue;
    if (keep?.has(key)) {
      members.set(key, member);
      continue;
    }
    const isCredential = typeof member === 'string' && member !== '' && masker.isCredentialKey(key);
    const maskedMember = isCredential ? masker.marker : maskValue(masker, member);
    const maskedKey = masker.maskText(key);
    let name = maskedKey;
    while (name !== key && (members.has(name) || Object.hasOwn(object, name))) name = `${maskedKey}#${++clashes}`;
    members.set(name, maskedMember);
    changed ||= name !== key || !Object.is(maskedMember, member);
  }
  return changed ? Object.fromEntries(members) : object;
}
