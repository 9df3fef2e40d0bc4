// Arrays in PostgreSQL's binary format. As text, every quote of every record would be escaped here and unescaped there.
const elementTypes = { bytea: 17, bigint: 20, text: 25 };
const headerBytes = 20;
const lengthBytes = 4;

export function textArray(texts: readonly (string | null)[]): Buffer {
  return stringArray(elementTypes.text, texts, 'utf8');
}

export function byteaArray(hexes: readonly (string | null)[]): Buffer {
  return stringArray(elementTypes.bytea, hexes, 'hex');
}

/** For safe integers that are not negative. */
export function bigintArray(numbers: readonly number[]): Buffer {
  const buffer = allocate(elementTypes.bigint, numbers.length, numbers.length * 8);
  let offset = headerBytes;
  for (const number of numbers) {
    offset = buffer.writeInt32BE(8, offset);
    offset = buffer.writeUInt32BE(Math.floor(number / 2 ** 32), offset);
    offset = buffer.writeUInt32BE(number % 2 ** 32, offset);
  }
  return buffer;
}

function stringArray(type: number, items: readonly (string | null)[], encoding: 'utf8' | 'hex'): Buffer {
  // Room for the worst case is never touched, and counting the bytes would take as long as writing them.
  const mostBytes = items.reduce((sum, item) => sum + (item?.length ?? 0), 0) * (encoding === 'hex' ? 0.5 : 3);
  const buffer = allocate(type, items.length, mostBytes);
  let offset = headerBytes;
  for (const item of items) {
    const bytes = item === null ? 0 : buffer.write(item, offset + lengthBytes, encoding);
    offset = buffer.writeInt32BE(item === null ? -1 : bytes, offset) + bytes;
  }
  return buffer.subarray(0, offset);
}

function allocate(type: number, count: number, itemBytes: number): Buffer {
  const buffer = Buffer.allocUnsafe(headerBytes + count * lengthBytes + itemBytes);
  const dimensions = 1;
  const mayHoldNulls = 1;
  const firstIndex = 1;
  [dimensions, mayHoldNulls, type, count, firstIndex].forEach((field, index) => buffer.writeInt32BE(field, index * 4));
  return buffer;
}
