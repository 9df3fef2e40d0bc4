import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Extent {
  offset: number;
  bytes: number;
}

/**
 * Holds checked events until all of their file has been checked, so that memory stays small and what is sent is
 * what was checked. It has no name on disk, because the events are not masked yet.
 */
export class Spool {
  readonly #descriptor: number;
  #size = 0;

  constructor() {
    const path = join(tmpdir(), `runledger-${randomUUID()}`);
    this.#descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
  }

  put(text: string): Extent {
    const bytes = Buffer.from(text);
    writeFileSync(this.#descriptor, bytes);
    this.#size += bytes.length;
    return { offset: this.#size - bytes.length, bytes: bytes.length };
  }

  get({ offset, bytes }: Extent): string {
    const buffer = Buffer.alloc(bytes);
    readSync(this.#descriptor, buffer, 0, bytes, offset);
    return buffer.toString();
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
