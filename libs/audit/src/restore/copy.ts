import { isErasure } from '@runledger/ledger';
import type { ChainedRecord, Log } from '@runledger/log';
import { SetupError } from '@runledger/postgres';
import { isRecordLine, noticeSchema, parseJson, parseRecordLine, type Secrets } from '../bundle/lines.js';
import { linesOf, type Chunks } from '../bundle/read-lines.js';
import { inGroups } from '../paging.js';
import { sealStream } from '../seal/records.js';

const batchRecords = 10_000;
const batchBytes = 16 * 1024 * 1024;
const appendRecords = 500;
const streamsAtOnce = 500;

/**
 * Appends a bundle's records with the hashes that they have. Records that are there already are passed over, so it can
 * be done again after a crash. Streams are written side by side, a batch at a time, so their interleaving can change.
 */
export async function copyRecords(
  log: Log,
  chunks: Chunks,
  onProgress?: (records: number) => void,
): Promise<{ records: number; secrets: Secrets | undefined }> {
  let batch = new Map<string, ChainedRecord[]>();
  let [records, bytes] = [0, 0];
  let secrets: Secrets | undefined;
  let isCut = false;
  for await (const lines of linesOf(chunks)) {
    for (const line of lines) {
      if (isCut) throw new SetupError(`The line after record ${records} of the bundle cannot be read.`);
      if (line !== null && !isRecordLine(line)) {
        secrets ??= noticeSchema.safeParse(parseJson(line)).data?.secrets;
        continue;
      }
      const record = parseRecordLine(line ?? '');
      if (!record) {
        // A file that was cut short ends in half a line, and all that comes before it can still be had.
        isCut = true;
        continue;
      }
      const { stream } = record.header;
      const earlier = batch.get(stream);
      if (earlier) earlier.push(record);
      else batch.set(stream, [record]);
      bytes += line?.length ?? 0;
      if (++records % batchRecords !== 0 && bytes < batchBytes) continue;
      await write(log, batch);
      [batch, bytes] = [new Map<string, ChainedRecord[]>(), 0];
      onProgress?.(records);
    }
  }
  await write(log, batch);
  return { records, secrets };
}

/** What belongs to the whole log goes ahead of the tasks that rely on it, and seals go after what they seal. */
async function write(log: Log, batch: Map<string, ChainedRecord[]>): Promise<void> {
  const stageOf = ([stream, [first]]: [string, ChainedRecord[]]): number =>
    stream === sealStream ? 2 : first?.header.tenant === null ? 0 : 1;
  for (const stage of [0, 1, 2]) {
    const streams = [...batch].filter((entry) => stageOf(entry) === stage);
    await inGroups(streams, streamsAtOnce, ([stream, records]) => writeStream(log, stream, records));
  }
}

async function writeStream(log: Log, stream: string, records: ChainedRecord[]): Promise<void> {
  for (let start = 0; start < records.length; start += appendRecords) {
    const part = records.slice(start, start + appendRecords);
    const after = (part[0]?.header.revision ?? 1) - 1;
    if (part.some(({ header }, index) => header.revision !== after + index + 1)) throw unfit(stream, after);
    if ((await log.append(stream, after, part)).outcome === 'conflict') {
      const [there] = await log.readRevisions(stream, [after + part.length]);
      if (there?.hash !== part.at(-1)?.hash) throw unfit(stream, after);
    }
    // A bundle taken between an erasure's record and its removal still has the content.
    for (const { header } of part) if (isErasure(header)) await log.erase(stream, header.revision);
  }
}

const unfit = (stream: string, revision: number): SetupError =>
  new SetupError(
    `The records of ${stream} after revision ${revision} do not follow one another, and cannot be restored.`,
  );
