import { createReadStream, createWriteStream, realpathSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Trust } from '@runledger/audit';
import { RunledgerError } from '@runledger/client';
import type { Connection } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { progress } from '../../terminal/output.js';
import { counted, number } from '../../terminal/text.js';

type Bytes = AsyncIterable<Uint8Array>;

/** A file is opened only when it is read. `-` is standard input. */
export async function* readBundle(file: string): Bytes {
  yield* file === '-' ? process.stdin : createReadStream(file, { highWaterMark: 256 * 1024 });
}

/** The whole log for an admin who names no task or tenant, and otherwise the tenant's tasks. */
export async function* downloadBundle(
  { ledger, tenant }: Connection,
  { task, content, kept }: { task?: string; content?: boolean; kept?: Trust['kept'] },
): Bytes {
  if (task === undefined && tenant === undefined) {
    try {
      yield* ledger.audit.exportLog({ content });
      return;
    } catch (error) {
      if (!(error instanceof RunledgerError && error.code === 'forbidden')) throw error;
    }
  }
  yield* ledger.audit.exportTenant({ task, content, since: kept?.size });
}

export function recordProgress(verb: string): (records: number) => void {
  const report = progress();
  return (records) => report(() => `${verb} ${counted(records, 'record')}`);
}

/** A file is replaced only once all of it is on disk. A link is followed, and a pipe or a device is written to. */
export async function saveFile(path: string, pieces: Bytes | string[], mode?: number): Promise<void> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile() === false) return pipeline(pieces, createWriteStream(path));
  const file = found ? realpathSync(path) : path;
  const draft = `${file}.${process.pid}.part`;
  try {
    await pipeline(pieces, createWriteStream(draft, { mode, flush: true }));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A file is replaced only by a bundle that is whole, and only its owner may read it. `-` is standard output. */
export async function saveBundle(bytes: Bytes, out: string): Promise<{ file: string; records: number; bytes: number }> {
  const saved = { file: out, records: 0, bytes: 0 };
  const report = progress();
  async function* checked(): Bytes {
    let ending = Buffer.alloc(0);
    for await (const chunk of bytes) {
      saved.bytes += chunk.length;
      ending = Buffer.concat([ending, chunk.subarray(-100)]).subarray(-100);
      report(() => `Saved ${number(Math.round(saved.bytes / 1e6))} MB`);
      yield chunk;
    }
    const records = /\n\{"end":\{"records":(\d+)\}\}\n$/.exec(ending.toString())?.[1];
    if (records === undefined)
      throw new Failure('bundle_cut_short', 'The server could not finish the bundle. `runledger verify` tells why.');
    saved.records = Number(records);
  }
  await (out === '-' ? pipeline(checked, process.stdout, { end: false }) : saveFile(out, checked(), 0o600));
  return saved;
}
