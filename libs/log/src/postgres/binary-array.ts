// Arrays in PostgreSQL's binary format. As text, every quote of every record would be escaped here and unescaped there.
const elementTypes = { bytea: 17, bigint: 20, text: 25 };
const headerBytes = 20;
const lengthBytes = 4;

/** V8 counts a buffer's unused room too, and starts a full collection for every few dozen megabytes. */
const scratch = Buffer.allocUnsafe(8 * 1024 * 1024);

export function textArray(texts: readonly (string | null)[]): Buffer {
  return stringArray(elementTypes.text, texts, 'utf8');
}

export function byteaArray(hexes: readonly (string | null)[]): Buffer {
  return stringArray(elementTypes.bytea, hexes, 'hex');
}

/** For safe integers that are not negative. */
export function bigintArray(numbers: readonly number[]): Buffer {
  const buffer = Buffer.allocUnsafe(sizeOf(numbers.length, numbers.length * 8));
  let offset = writeHeader(buffer, elementTypes.bigint, numbers.length);
  for (const number of numbers) {
    offset = buffer.writeInt32BE(8, offset);
    offset = buffer.writeUInt32BE(Math.floor(number / 2 ** 32), offset);
    offset = buffer.writeUInt32BE(number % 2 ** 32, offset);
  }
  return buffer;
}

function stringArray(type: number, items: readonly (string | null)[], encoding: 'utf8' | 'hex'): Buffer {
  // Counting the bytes would take as long as writing them, so there is room for the worst case.
  const mostBytes = items.reduce((sum, item) => sum + (item?.length ?? 0), 0) * (encoding === 'hex' ? 0.5 : 3);
  const size = sizeOf(items.length, mostBytes);
  const buffer = size <= scratch.length ? scratch : Buffer.allocUnsafe(size);
  let offset = writeHeader(buffer, type, items.length);
  for (const item of items) {
    const bytes = item === null ? 0 : buffer.write(item, offset + lengthBytes, encoding);
    offset = buffer.writeInt32BE(item === null ? -1 : bytes, offset) + bytes;
  }
  return Buffer.from(buffer.subarray(0, offset));
}

const sizeOf = (count: number, itemBytes: number): number => headerBytes + count * lengthBytes + itemBytes;

function writeHeader(buffer: Buffer, type: number, count: number): number {
  const dimensions = 1;
  const mayHoldNulls = 1;
  const firstIndex = 1;
  [dimensions, mayHoldNulls, type, count, firstIndex].forEach((field, index) => buffer.writeInt32BE(field, index * 4));
  return headerBytes;
}
