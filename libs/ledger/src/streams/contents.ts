import type { Log, StoredRecord } from '@runledger/log';
import { limits } from '@runledger/protocol';

/** Nothing tells a record's size before it is read, and each may hold a mebibyte. */
const recordsPerRead = 8;

/** Reads a few records at a time, so that a caller who has seen enough never loads the rest. */
export async function* recordsAt(log: Log, stream: string, revisions: readonly number[]): AsyncGenerator<StoredRecord> {
  let found = new Map<number, StoredRecord>();
  for (const [index, revision] of revisions.entries()) {
    if (!found.has(revision)) {
      let adjacent = 1;
      while (revisions[index + adjacent] === revision + adjacent) adjacent++;
      const records = await (adjacent > recordsPerRead
        ? log.readStream(stream, { afterRevision: revision - 1, limit: adjacent, maxBytes: limits.eventBytes })
        : log.readRevisions(stream, revisions.slice(index, index + recordsPerRead)));
      found = new Map(records.map((record) => [record.header.revision, record]));
    }
    const record = found.get(revision);
    if (!record) throw new Error(`Revision ${revision} of ${stream} is missing from the log.`);
    yield record;
  }
}

/** Null when the record has no content, or it was erased. */
export const contentOf = ({ content }: Pick<StoredRecord, 'content'>): unknown =>
  content ? JSON.parse(content.text) : null;

export async function contentsAt(
  log: Log,
  stream: string,
  revisions: readonly number[],
): Promise<Map<number, unknown>> {
  const contents = new Map<number, unknown>();
  for await (const record of recordsAt(log, stream, revisions)) contents.set(record.header.revision, contentOf(record));
  return contents;
}
