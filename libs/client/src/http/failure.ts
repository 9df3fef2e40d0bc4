import type { Problem } from '@runledger/protocol';
import { localError, RunledgerError } from '../error.js';

function isProblem(body: unknown): body is Problem {
  if (typeof body !== 'object' || body === null) return false;
  return 'code' in body && typeof body.code === 'string' && 'detail' in body && typeof body.detail === 'string';
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The ledger's own problem document, or a stand-in when a proxy or some other program answered. */
export function answerError(url: string, status: number, text: string): RunledgerError {
  const body = parseJson(text);
  if (isProblem(body)) return new RunledgerError({ ...body, status });
  const detail = `${new URL(url).origin} answered with status ${status}, but not as Runledger does. Check the URL.`;
  return new RunledgerError({
    type: 'about:blank',
    title: 'Unexpected answer',
    status,
    code: 'unexpected_answer',
    detail,
  });
}

const field = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;

/** fetch says only "fetch failed", and keeps what happened in the cause. */
export function networkCause(error: unknown): string {
  const cause = field(error, 'cause') ?? error;
  const code = field(cause, 'code');
  return typeof code === 'string' ? code : String(field(cause, 'message'));
}

export function unreachable(url: string, error: unknown): RunledgerError {
  return localError('server_unreachable', `No answer from ${new URL(url).origin} (${networkCause(error)}).`, error);
}
