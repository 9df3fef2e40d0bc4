import { isJsonObject } from '@runledger/protocol';
import { z } from 'zod';

/** The value at a path through parsed JSON, whatever shape that turns out to have. */
export const valueAt = (json: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => (isJsonObject(value) ? value[key] : undefined), json);

export function textAt(json: unknown, ...path: string[]): string | null {
  const value = valueAt(json, ...path);
  return typeof value === 'string' ? value : null;
}

const criteria = z.array(z.object({ id: z.string(), description: z.string().optional() }));

/** The content of `task.created`. */
export const briefOf = (
  content: unknown,
): { title: string | null; description: string | null; criteria: z.infer<typeof criteria> } => ({
  title: textAt(content, 'title'),
  description: textAt(content, 'description'),
  criteria: criteria.safeParse(valueAt(content, 'criteria')).data ?? [],
});

/** The structured result in a `run.result.proposed` or a `run.result.accepted` envelope. */
export const resultIn = (envelope: unknown): unknown =>
  textAt(envelope, 'eventType') === 'run.result.accepted'
    ? valueAt(envelope, 'payload', 'result')
    : valueAt(envelope, 'payload');

export const promptIn = (envelope: unknown): string | null => textAt(envelope, 'payload', 'request', 'prompt');
