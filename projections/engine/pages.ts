import { Rejection, type Answer } from '@runledger/ledger';

// The first character keeps the cursor of an empty key from being empty itself.
const toCursor = (key: string): string => Buffer.from(`>${key}`).toString('base64url');

/** The key of the last row of the page before. */
export function readCursor(cursor: string | undefined): Answer<string | undefined> {
  if (cursor === undefined) return undefined;
  const key = Buffer.from(cursor, 'base64url').toString().slice(1);
  if (toCursor(key) === cursor && !key.includes('\0')) return key;
  return new Rejection(
    400,
    'invalid_request',
    'query.cursor: give the nextCursor of an earlier page, or leave it out.',
  );
}

/** `rows` has one more than the limit when there is another page. */
export function pageOf<Row, Item>(
  rows: readonly Row[],
  limit: number,
  keyOf: (row: Row) => string,
  toItem: (row: Row) => Item,
): { items: Item[]; nextCursor: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), nextCursor: last === undefined ? null : toCursor(keyOf(last)) };
}
