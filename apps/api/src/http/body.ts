import type { IncomingMessage } from 'node:http';
import { Rejection, type Answer } from '@runledger/ledger';
import { limits, NdjsonError, parseNdjson } from '@runledger/protocol';
import { overloaded, type Share } from './admission.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

const invalid = (detail: string): Rejection => new Rejection(400, 'invalid_json', detail);

/** The parser's message is never passed on, because it quotes the body. */
const notJson = invalid('The body is not valid JSON.');

const tooLarge = new Rejection(
  413,
  'request_too_large',
  `A request may take at most ${limits.requestBytes} bytes. Split it.`,
);
const cutShort = new Rejection(400, 'invalid_request', 'The connection ended before the body did.');

/**
 * Gathers a body within the request's share of memory. The rest of a refused one is read and dropped, because closing
 * the connection under a client that is still sending would lose it the answer.
 */
export function receive(request: IncomingMessage, share: Share, done: (body: Answer<Buffer>) => void): void {
  if (Number(request.headers['content-length']) > limits.requestBytes) {
    done(tooLarge);
    return;
  }
  let chunks: Buffer[] = [];
  let bytes = 0;
  const finish = (body: Answer<Buffer>): void => {
    request.off('data', take).off('end', end).off('error', fail);
    chunks = [];
    share.release();
    done(body);
  };
  const take = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes > limits.requestBytes) finish(tooLarge);
    else if (share.grow(chunk.length)) chunks.push(chunk);
    else finish(overloaded);
  };
  const end = (): void => finish(Buffer.concat(chunks, bytes));
  const fail = (): void => finish(cutShort);
  request.on('data', take).on('end', end).on('error', fail);
}

function decode(body: Buffer): Answer<string> {
  if (body.length === 0) return invalid('The request has no body. Send JSON.');
  try {
    return utf8.decode(body);
  } catch {
    return invalid('The body is not valid UTF-8.');
  }
}

function parse(text: string): Answer<{ value: unknown }> {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return notJson;
  }
}

export function readJson(body: Buffer): Answer<{ value: unknown }> {
  const text = decode(body);
  return text instanceof Rejection ? text : parse(text);
}

/** One value, an array of them, or NDJSON, in which case `lines` gives the line of each. */
export function readBatch(body: Buffer): Answer<{ value: unknown[]; lines?: number[] }> {
  const text = decode(body);
  if (text instanceof Rejection) return text;
  const whole = parse(text);
  if (!(whole instanceof Rejection)) return { value: Array.isArray(whole.value) ? whole.value : [whole.value] };
  try {
    const { values, lines } = parseNdjson(text);
    return { value: values, lines };
  } catch (error) {
    if (!(error instanceof NdjsonError)) throw error;
    return invalid(`The body is neither JSON nor NDJSON: line ${error.line} is not a JSON value.`).at({
      line: error.line,
    });
  }
}
