import { createReadStream, createWriteStream, statSync } from 'node:fs';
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

/** A file is replaced only by a bundle that is whole, and only its owner may read it. `-` is standard output. */
export async function saveBundle(bytes: Bytes, out: string): Promise<{ file: string; records: number; bytes: number }> {
  const isStream = out === '-' || statSync(out, { throwIfNoEntry: false })?.isFile() === false;
  const draft = isStream ? out : `${out}.${process.pid}.part`;
  const report = progress();
  let size = 0;
  let ending = Buffer.alloc(0);
  async function* measured(): Bytes {
    for await (const chunk of bytes) {
      size += chunk.length;
      ending = Buffer.concat([ending, chunk.subarray(-100)]).subarray(-100);
      report(() => `Saved ${number(Math.round(size / 1e6))} MB`);
      yield chunk;
    }
  }
  try {
    const target = out === '-' ? process.stdout : createWriteStream(draft, { mode: 0o600, flush: !isStream });
    await pipeline(measured, target, { end: out !== '-' });
    const records = /\n\{"end":\{"records":(\d+)\}\}\n$/.exec(ending.toString())?.[1];
    if (records === undefined)
      throw new Failure('bundle_cut_short', 'The server could not finish the bundle. `runledger verify` tells why.');
    if (!isStream) await rename(draft, out);
    return { file: out, records: Number(records), bytes: size };
  } finally {
    if (!isStream) await rm(draft, { force: true });
  }
}
