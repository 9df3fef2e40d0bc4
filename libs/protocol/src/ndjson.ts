export class NdjsonError extends Error {
  override readonly name = 'NdjsonError';

  /** The parser's own message is left out, because it quotes the line, and the line may hold a secret. */
  constructor(readonly line: number) {
    super(`Line ${line} is not valid JSON`);
  }
}

/** One JSON value a line. Blank lines are skipped, so `lines` gives the line of each value, counted from 1. */
export function parseNdjson(text: string): { values: unknown[]; lines: number[] } {
  const values: unknown[] = [];
  const lines: number[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const newline = text.indexOf('\n', start);
    const end = newline === -1 ? text.length : newline;
    const json = text.slice(start, end).trim();
    start = end + 1;
    if (json === '') continue;
    try {
      values.push(JSON.parse(json));
    } catch {
      throw new NdjsonError(line);
    }
    lines.push(line);
  }
  return { values, lines };
}
