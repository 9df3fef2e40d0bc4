import { fdatasyncSync, ftruncateSync, readFileSync, writeFileSync } from 'node:fs';
import type { Binding, Runledger } from '@runledger/client';
import { envelopeOf } from '@runledger/client/writer/envelope.js';
import { fitEvent } from '@runledger/client/writer/fit.js';
import { limits } from '@runledger/protocol/limits.js';
import { fields } from '../drivers/fields.js';
import type { Event } from '../drivers/translator.js';
import { ifPresent, readRange, withFile } from '../state/files.js';
import type { Progress, RunnerFolder } from './folder.js';

type Extent = Pick<Progress, 'bytes' | 'events'>;

/** A run has one turn, and the ledger keeps its attempts apart. */
export const turnId = 'turn-1';

/** Numbers events and puts them on disk after the committed ones. They count once the extent returned is committed. */
export function store(folder: RunnerFolder, binding: Binding, committed: Extent, events: Event[]): Extent {
  if (events.length === 0) return { bytes: committed.bytes, events: committed.events };
  const lines = events.map((event, index) => `${serialise(binding, committed.events + index + 1, event)}\n`).join('');
  withFile(folder.outbox, 'a', (descriptor) => {
    ftruncateSync(descriptor, committed.bytes);
    writeFileSync(descriptor, lines);
    fdatasyncSync(descriptor);
  });
  return { bytes: committed.bytes + Buffer.byteLength(lines), events: committed.events + events.length };
}

function serialise(binding: Binding, sourceSeq: number, { type, payload, itemId }: Event): string {
  const fitted = (kept: Event['payload']): string => {
    const envelope = envelopeOf(binding, sourceSeq, type, kept, { turnId, itemId });
    return fitEvent(envelope, JSON.stringify(envelope)).json;
  };
  try {
    return fitted(payload);
  } catch (error) {
    // Input that is nested too deeply to write must not jam the run, nor hide that a call was made.
    if (!(error instanceof RangeError)) throw error;
    return fitted({ kind: payload.kind, item: { name: fields(payload.item).name } });
  }
}

/** The mark need not be durable: losing it only sends again what the ledger has. */
export const acknowledgedBytes = (folder: RunnerFolder): number =>
  Number(ifPresent(() => readFileSync(folder.acknowledged, 'utf8')) ?? 0) || 0;

/** Sends the outbox up to `bytes`. The runner does this while it lives, and the controller sends what it left. */
export async function deliver(ledger: Runledger, folder: RunnerFolder, runId: string, bytes: number): Promise<void> {
  for (let sent = acknowledgedBytes(folder); sent < bytes;) {
    const chunk = readRange(folder.outbox, sent, Math.min(bytes - sent, 2 * limits.eventBytes));
    const lines = chunk.toString('utf8', 0, chunk.lastIndexOf('\n')).split('\n', limits.requestEvents);
    const batch = lines.join(',');
    await ledger.appendEvents(runId, `[${batch}]`);
    sent += Buffer.byteLength(batch) + 1;
    writeFileSync(folder.acknowledged, String(sent));
  }
}
