import { isUtf8 } from 'node:buffer';

export type Chunks = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

/** Twice the largest request, since content is escaped once more, and room to spare. */
const maxLineBytes = 32 * 1024 * 1024;
const newline = 0x0a;

/** Null stands for a line that is too long or is not UTF-8. A BOM and carriage returns are dropped. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<(string | null)[]> {
  const begun: Buffer[] = [];
  let begunBytes = 0;
  for await (const chunk of chunks) {
    const bytes =
      typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const lines = [];
    let start = 0;
    for (let end; (end = bytes.indexOf(newline, start)) >= 0; start = end + 1) {
      lines.push(
        begun.length > 0 ? decodeParts([...begun.splice(0), bytes.subarray(0, end)]) : decode(bytes, start, end),
      );
      begunBytes = 0;
    }
    if (start < bytes.length) begun.push(bytes.subarray(start));
    begunBytes += bytes.length - start;
    const isTooLong = begunBytes > maxLineBytes;
    yield isTooLong ? [...lines, null] : lines;
    if (isTooLong) return;
  }
  if (begun.length > 0) yield [decodeParts(begun)];
}

function decodeParts(parts: Buffer[]): string | null {
  const bytes = Buffer.concat(parts);
  return decode(bytes, 0, bytes.length);
}

function decode(bytes: Buffer, start: number, end: number): string | null {
  const line = bytes.toString('utf8', start, end > start && bytes[end - 1] === 0x0d ? end - 1 : end);
  if (line.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) return null;
  return line.startsWith('\ufeff') ? line.slice(1) : line;
}
