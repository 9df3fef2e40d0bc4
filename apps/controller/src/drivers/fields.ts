import { isJsonObject } from '@runledger/protocol/canonical-json.js';

export type Fields = Record<string, unknown>;

// An agent's output changes with every release, so a field of the wrong shape reads as a missing one.
export const fields = (value: unknown): Fields => (isJsonObject(value) ? value : {});
export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const text = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;
export const amount = (value: unknown): number => (typeof value === 'number' ? value : 0);

export function parseLine(line: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A tool's output is a string, or blocks of which some are text. */
export function contentText(content: unknown): string {
  const block = ({ text: words, type }: Fields): string => text(words) ?? `[${text(type) ?? 'content'}]`;
  return text(content) ?? list(content).map(fields).map(block).join('\n');
}
