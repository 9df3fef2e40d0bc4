import { createHmac } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { textAt } from '@runledger/ledger';

interface Letter {
  url: string;
  secret: string;
  id: string;
  body: string;
}

export interface Failure {
  error: string;
  retryAfterMs: number;
}

/** As the Standard Webhooks specification has them. */
function signedHeaders({ secret, id, body }: Letter): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}

/** One try, which never rejects. Null means accepted. Unlike `fetch`, node:http takes credentials from the URL. */
export function send(letter: Letter, timeoutMs: number, signal: AbortSignal): Promise<Failure | null> {
  const headers = { 'content-type': 'application/json', 'user-agent': 'Runledger', ...signedHeaders(letter) };
  return new Promise<Failure | null>((resolve, reject) => {
    let outcome: Failure | null = { error: `No answer within ${timeoutMs / 1000} s`, retryAfterMs: 0 };
    const protocol = letter.url.startsWith('https:') ? https : http;
    const request = protocol.request(letter.url, { method: 'POST', headers, signal });
    const deadline = setTimeout(() => {
      resolve(outcome);
      request.destroy();
    }, timeoutMs);
    request.on('error', reject);
    request.on('response', (response) => {
      outcome = failureOf(response);
      // The body is read past, so that the connection can be used again.
      response.on('error', () => undefined).resume();
    });
    request.on('close', () => {
      clearTimeout(deadline);
      resolve(outcome);
    });
    request.end(letter.body);
  }).catch((error: unknown) => ({ error: describe(error), retryAfterMs: 0 }));
}

function failureOf({ statusCode = 0, headers }: http.IncomingMessage): Failure | null {
  if (statusCode >= 200 && statusCode < 300) return null;
  const note = statusCode >= 300 && statusCode < 400 ? ' (redirects are not followed)' : '';
  return { error: `HTTP ${statusCode}${note}`, retryAfterMs: Number(headers['retry-after']) * 1000 || 0 };
}

/** An error's message can quote the URL or the receiver, and its code cannot. */
const describe = (error: unknown): string => textAt(error, 'code') ?? 'The request could not be made';
