import { canonicalJson, JsonDepthError, limits, type ImportFlag, type ImportRecord } from '@runledger/protocol';

type Unplaced<Record> = Record extends unknown ? Omit<Record, 'task' | 'revision'> : never;

/** A record that has yet to be given its place in a stream. */
export type Draft = Unplaced<ImportRecord>;
export type RowDraft = Exclude<Draft, { type: 'event' }>;

const excerptLength = 64 * 1024;

export const excerpt = (text: string): string => text.slice(0, excerptLength).toWellFormed();

/** A row that the log cannot hold as it is keeps its title and the start of its JSON, and says so. */
export function fitted(draft: RowDraft): RowDraft {
  const flag = misfit(draft.content);
  if (!flag) return draft;
  const { title } = draft.content;
  const rowText = excerpt(JSON.stringify(draft.content));
  const content = { title: typeof title === 'string' ? excerpt(title) : undefined, rowText };
  return { ...draft, content, flags: [...(draft.flags ?? []), flag] };
}

function misfit(content: object): ImportFlag | undefined {
  try {
    return Buffer.byteLength(canonicalJson(content)) > limits.eventBytes ? 'too_large' : undefined;
  } catch (error) {
    if (error instanceof JsonDepthError) return 'unreadable';
    throw error;
  }
}
