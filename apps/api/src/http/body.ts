import { Rejection, type Answer } from '@runledger/ledger';
import { NdjsonError, parseNdjson } from '@runledger/protocol';

const utf8 = new TextDecoder('utf-8', { fatal: true });

const invalid = (detail: string): Rejection => new Rejection(400, 'invalid_json', detail);

/** The parser's message is never passed on, because it quotes the body. */
const notJson = invalid('The body is not valid JSON.');

function decode(body: unknown): Answer<string> {
  if (!(body instanceof Buffer) || body.length === 0) return invalid('The request has no body. Send JSON.');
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

export function readJson(body: unknown): Answer<{ value: unknown }> {
  const text = decode(body);
  return text instanceof Rejection ? text : parse(text);
}

/** One value, an array of them, or NDJSON, in which case `lines` gives the line of each. */
export function readBatch(body: unknown): Answer<{ value: unknown[]; lines?: number[] }> {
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
