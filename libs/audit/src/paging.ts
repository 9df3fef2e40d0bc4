import {
  LogUnavailableError,
  type Head,
  type Log,
  type LogPage,
  type Position,
  type StoredRecord,
} from '@runledger/log';
import { isUnavailable } from '@runledger/postgres';

const pageRecords = 2048;
const maxBytes = 4 * 1024 * 1024;

/** It says nothing about the records, and must never be reported as damage. */
export const isOutage = (error: unknown): boolean => error instanceof LogUnavailableError || isUnavailable(error);

export const headOf = async (log: Log, stream: string): Promise<Head | null> =>
  (await log.load(stream, Number.MAX_SAFE_INTEGER)).head;

/** The log after a position, with content, until its end. The store reads the next page while the caller works. */
export async function* logPages(log: Log, after: Position): AsyncGenerator<LogPage<StoredRecord>> {
  let reading = readablePage(log, after, pageRecords);
  for (let atEnd = false; !atEnd;) {
    const page = await reading;
    atEnd = page.atEnd;
    // A failure is heard when it is awaited.
    if (!atEnd) (reading = readablePage(log, page.position, pageRecords)).catch(() => undefined);
    yield page;
  }
}

/** A damaged record fails its whole page. Shorter pages still give every record before it. */
function readablePage(log: Log, after: Position, limit: number): Promise<LogPage<StoredRecord>> {
  return log.readAll({ after, limit, maxBytes }).catch((error: unknown) => {
    if (limit === 1 || isOutage(error)) throw error;
    return readablePage(log, after, limit / 2);
  });
}

export async function* streamPages(
  log: Log,
  stream: string,
  range: { afterRevision?: number; throughRevision?: number; limit?: number } = {},
): AsyncGenerator<StoredRecord[]> {
  const { throughRevision = Infinity, limit = pageRecords } = range;
  for (let { afterRevision = 0 } = range; afterRevision < throughRevision;) {
    const records = await log.readStream(stream, { afterRevision, throughRevision, limit, maxBytes });
    if (records.length === 0) return;
    yield records;
    // A header can have been tampered with, and must not keep the read from ending.
    afterRevision = Math.max(afterRevision + records.length, records.at(-1)?.header.revision ?? 0);
  }
}

/** Does the work for `size` items at a time. */
export async function inGroups<Item>(
  items: Item[],
  size: number,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  for (let start = 0; start < items.length; start += size)
    await Promise.all(items.slice(start, start + size).map(work));
}
