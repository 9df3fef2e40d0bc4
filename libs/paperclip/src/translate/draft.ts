import { canonicalJson, JsonDepthError, type ImportFlag, type ImportRecord } from '@runledger/protocol';

type Unplaced<Record> = Record extends unknown ? Omit<Record, 'task' | 'revision'> : never;

/** A record that has yet to be given its place in a stream. */
export type Draft = Unplaced<ImportRecord>;
export type RowDraft = Exclude<Draft, { type: 'event' }>;

/** A little under the limit of an event, which leaves room for what a record adds to its row. */
export const maxRowBytes = 1_000_000;
const excerptLength = 64 * 1024;

export const excerpt = (text: string): string => text.slice(0, excerptLength).toWellFormed();

/** A row that the log cannot hold as it is keeps its title and the start of its JSON, and says so. */
export function fitted(draft: RowDraft): RowDraft {
  const flag = misfit(draft);
  if (!flag) return draft;
  const { title } = draft.content;
  const rowText = excerpt(JSON.stringify(draft.content));
  const content = { title: typeof title === 'string' ? excerpt(title) : undefined, rowText };
  return { ...draft, content, flags: [...(draft.flags ?? []), flag] };
}

function misfit(draft: RowDraft): ImportFlag | undefined {
  try {
    return Buffer.byteLength(canonicalJson(draft)) > maxRowBytes ? 'too_large' : undefined;
  } catch (error) {
    if (error instanceof JsonDepthError) return 'unreadable';
    throw error;
  }
}
