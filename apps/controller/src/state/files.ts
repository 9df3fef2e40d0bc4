import { hash } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from '../processes/identity.js';

export const sha256 = (data: string | Buffer): string => hash('sha256', data);

/** A file name for any id: readable where the id is, and never a path. */
export const fileName = (id: string): string =>
  /^[a-z0-9][a-z0-9_.-]{0,99}$/.test(id)
    ? id
    : `${id
        .replace(/[^\w]+/g, '-')
        .replace(/^-/, '')
        .slice(0, 40)}+${sha256(id).slice(0, 16)}`;

export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export function withFile<Value>(path: string, flags: string, use: (descriptor: number) => Value): Value {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readRange(path: string, start: number, maxBytes: number): Buffer {
  return withFile(path, 'r', (descriptor) => {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(maxBytes, fstatSync(descriptor).size - start)));
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, start));
  });
}

/** The last whole lines of a log, for a message. */
export function lastLines(path: string): string {
  const maxBytes = 1500;
  const size = ifPresent(() => withFile(path, 'r', (descriptor) => fstatSync(descriptor).size)) ?? 0;
  if (size === 0) return '';
  const end = readRange(path, Math.max(0, size - maxBytes), maxBytes).toString();
  return (size > maxBytes ? end.slice(end.indexOf('\n') + 1) : end).trim();
}

/** After a crash or a power cut the file is whole, either as it was or as it is now. */
export function replaceFile(path: string, data: string | Buffer): void {
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, data, { mode: 0o600, flush: true });
  renameSync(temporary, path);
  withFile(dirname(path), 'r', fsyncSync);
}

/** A file that only this program writes. */
export class JsonFile<Value> {
  constructor(readonly path: string) {}

  read(): Value | undefined {
    return ifPresent(() => JSON.parse(readFileSync(this.path, 'utf8')) as Value);
  }

  write(value: Value): void {
    replaceFile(this.path, JSON.stringify(value));
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
