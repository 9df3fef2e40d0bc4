import { isUtf8 } from 'node:buffer';
import { Failure } from '../failure.js';

export interface Line {
  number: number;
  text: string;
}

/** One JSON document has to be parsed whole, on one line or on many. NDJSON has no such limit. */
export const documentBytes = 128 * 1024 * 1024;

export const tooLong = (line: number): Failure =>
  new Failure(
    'document_too_large',
    `The JSON that begins on line ${line} is larger than ${documentBytes} bytes. Write it as NDJSON, one event a line.`,
    { line },
  );

/** Unlike readline, this bounds a line, and refuses bytes that are not UTF-8 instead of replacing them. */
export async function* readLines(input: AsyncIterable<Buffer>): AsyncGenerator<Line, undefined> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let number = 1;
  for await (const chunk of input) {
    let start = 0;
    for (let end = chunk.indexOf(0x0a); end !== -1; end = chunk.indexOf(0x0a, start)) {
      yield decode([...pieces, chunk.subarray(start, end)], number++);
      [pieces, bytes, start] = [[], 0, end + 1];
    }
    pieces.push(chunk.subarray(start));
    bytes += chunk.length - start;
    if (bytes > documentBytes) throw tooLong(number);
  }
  if (bytes > 0) yield decode(pieces, number);
}

/** Trimming also takes off a BOM and a CR. */
function decode(pieces: Buffer[], number: number): Line {
  const bytes = Buffer.concat(pieces);
  if (isUtf8(bytes)) return { number, text: bytes.toString().trim() };
  throw new Failure('encoding_invalid', `Line ${number} is not UTF-8. Save the file as UTF-8.`, { line: number });
}
