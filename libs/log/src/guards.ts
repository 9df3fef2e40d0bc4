import { LogUnavailableError } from './log.js';
import { type ChainedRecord, recordFormat, type RecordOutline } from './record.js';

export class UnknownFormatError extends Error {
  override readonly name = 'UnknownFormatError';

  constructor(readonly format: number) {
    super(
      `The log holds a record of format ${format}, and this program reads up to ${recordFormat}. Upgrade Runledger.`,
    );
  }
}

export class NotAnErasureError extends Error {
  override readonly name = 'NotAnErasureError';

  constructor(stream: string, revision: number) {
    super(`Revision ${revision} of ${stream} is not a content.erased record that names revisions`);
  }
}

/** The earlier revisions that the record at `revision` names, if it is an erasure. */
export function erasedRevisions(stream: string, revision: number, record: RecordOutline | undefined): number[] {
  const named = record?.header.type === 'content.erased' ? record.data?.revisions : undefined;
  if (!Array.isArray(named)) throw new NotAnErasureError(stream, revision);
  return named.filter((item) => typeof item === 'number').filter((n) => Number.isInteger(n) && n > 0 && n < revision);
}

export function closedError(): LogUnavailableError {
  return new LogUnavailableError('The log is closed');
}

export function checkRevision(revision: number): void {
  if (!Number.isSafeInteger(revision) || revision < 0) throw new RangeError(`${revision} is not a revision`);
}

/** Refuses a caller's mistake before it is stored for ever, or fails the appends that would share its commit. */
export function checkAppend(stream: string, expectedRevision: number, records: readonly ChainedRecord[]): void {
  checkStream(stream);
  checkRevision(expectedRevision);
  if (records.length === 0) throw new RangeError(`An append to ${stream} holds no record`);
  let revision = expectedRevision;
  for (const { header, content } of records) {
    revision += 1;
    if (header.stream !== stream || header.revision !== revision) {
      throw new RangeError(
        `Revision ${header.revision} of ${header.stream} cannot be revision ${revision} of ${stream}`,
      );
    }
    if (content && !isStorable(content.text)) {
      throw new RangeError(`The content of revision ${revision} of ${stream} is not canonical JSON`);
    }
  }
}

export function checkStream(stream: string): void {
  if (!isStorable(stream)) throw new RangeError(`${JSON.stringify(stream)} is not a stream's name`);
}

function isStorable(text: string): boolean {
  return !text.includes('\0') && text.isWellFormed();
}
