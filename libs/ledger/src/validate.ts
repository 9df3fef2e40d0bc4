import { z } from 'zod';
import { Rejection, type Answer } from './rejection.js';

const faultsNamed = 5;
const maxDetailLength = 1000;

/** Names the keys at fault. */
export function describeFaults(error: z.ZodError): string {
  const faults = error.issues
    .slice(0, faultsNamed)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  return faults.join('; ').slice(0, maxDetailLength);
}

export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
  context?: z.core.ParseContextInternal<z.core.$ZodIssue>,
): Answer<z.output<Schema>> {
  const parsed = schema.safeParse(value, context);
  return parsed.success
    ? parsed.data
    : new Rejection(400, 'invalid_request', `The ${what} is not valid: ${describeFaults(parsed.error)}`);
}
