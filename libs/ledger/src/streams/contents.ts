import type { Log, StoredRecord } from '@runledger/log';

const recordsPerRead = 32;

/** Reads a few records at a time, so that a caller who has seen enough never loads the rest. */
export async function* recordsAt(log: Log, stream: string, revisions: readonly number[]): AsyncGenerator<StoredRecord> {
  for (let start = 0; start < revisions.length; start += recordsPerRead) {
    const wanted = revisions.slice(start, start + recordsPerRead);
    const found = new Map((await log.readRevisions(stream, wanted)).map((record) => [record.header.revision, record]));
    for (const revision of wanted) {
      const record = found.get(revision);
      if (!record) throw new Error(`Revision ${revision} of ${stream} is missing from the log.`);
      yield record;
    }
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
