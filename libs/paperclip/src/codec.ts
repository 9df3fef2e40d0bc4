import { isJsonObject } from '@runledger/protocol';

const marker = '$paperclipRunEventJsonV1';

/**
 * jsonb cannot hold NUL, so Paperclip stores a lossy copy of such a payload, with the original JSON under one more key.
 * Undefined when the text is not JSON, or that key holds anything but an object's JSON.
 */
export function decodePayload(text: string): unknown {
  try {
    const stored: unknown = JSON.parse(text);
    if (!isJsonObject(stored) || !Object.hasOwn(stored, marker)) return stored;
    const original: unknown = typeof stored[marker] === 'string' ? JSON.parse(stored[marker]) : undefined;
    return isJsonObject(original) ? original : undefined;
  } catch {
    return undefined;
  }
}
