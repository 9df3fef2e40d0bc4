import { eventTooLarge, jsonTooDeep, Rejection, tooManyEvents, type Answer } from '@runledger/ledger';
import { limits } from '@runledger/protocol';

const [newline, space, quote, comma, backslash, letterU] = [10, 32, 34, 44, 92, 117];
const [openBracket, closeBracket, openBrace, closeBrace, byteOrderMark] = [91, 93, 123, 125, 0xef];

/** An empty object takes three bytes in a body, and over fifty once it is parsed. */
const containerBytes = 16;

const tooManyValues = new Rejection(
  413,
  'request_too_large',
  `This body may hold at most ${limits.bodyValues} values.`,
);

const tooManyContainers = new Rejection(
  413,
  'request_too_large',
  `A request may hold at most ${limits.containers} objects and arrays. Split it.`,
);

/**
 * Weighs a body without parsing it, and refuses one that is past a limit: parsing 8 MiB of brackets would take hundreds
 * of megabytes. The size of a batch's item is taken without white space, and with each escape as one byte.
 */
export function survey(body: Buffer, isBatch: boolean): Answer<number> {
  const itemDepth = isBatch && body.find((byte) => byte > space && byte <= closeBrace) === openBracket ? 1 : 0;
  let [depth, containers, commas, items, itemBytes, line, itemLine] = [0, 0, 0, 0, 0, 1, 1];
  let inString = false;
  let refusal: Rejection | undefined;

  for (let at = body[0] === byteOrderMark ? 3 : 0; at < body.length && !refusal; at++) {
    if (inString) {
      const end = endOfPlainText(body, at);
      itemBytes += end - at;
      at = end;
    }
    const byte = body[at] ?? 0;
    if (inString) {
      // No parser gets past this, and it names the fault better.
      if (byte === newline) break;
      if (byte === backslash) at += body[at + 1] === letterU ? 5 : 1;
      else if (byte === quote) inString = false;
    } else if (byte <= space) {
      if (byte === newline) line++;
      if (byte === newline && depth === 0) itemBytes = 0;
      continue;
    } else if (byte === quote) {
      inString = true;
    } else if (byte === openBrace || byte === openBracket) {
      if (++containers > limits.containers) return tooManyContainers;
      if (++depth > limits.jsonDepth + itemDepth) refusal = jsonTooDeep;
      if (depth === itemDepth) continue;
    } else if (byte === closeBrace || byte === closeBracket) {
      if (--depth < itemDepth) continue;
    } else if (byte === comma) {
      if (++commas >= limits.bodyValues && !isBatch) refusal = tooManyValues;
      if (depth === itemDepth) {
        itemBytes = 0;
        continue;
      }
    }
    if (!isBatch) continue;
    if (itemBytes === 0) {
      itemLine = line;
      if (++items > limits.requestEvents) return tooManyEvents;
    }
    if (++itemBytes > limits.eventBytes) refusal = eventTooLarge;
  }

  if (!refusal) return body.length + containers * containerBytes;
  return isBatch ? refusal.at({ index: items - 1, line: itemDepth === 0 ? itemLine : undefined }) : refusal;
}

/** Most of a body is text, so it has a loop of its own. */
function endOfPlainText(body: Buffer, from: number): number {
  const { length } = body;
  for (let at = from; at < length; at++) {
    const byte = body[at];
    if (byte === quote || byte === backslash || byte === newline) return at;
  }
  return length;
}
