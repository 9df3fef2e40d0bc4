/** Controls, line separators, lone surrogates and the marks that reorder a line. */
export const unprintable = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const named: Partial<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Spells out whatever could steer a terminal or begin another line. Its escapes are also valid within JSON. */
export function oneLine(text: string): string {
  return text.replace(unprintable, (mark) => named[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A long text keeps its lines behind a margin, where none can pass for the program's own. */
export const quoted = (text: string): string[] =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  | ${line.replaceAll('\t', '    ')}`);

const grouping = /\B(?=(\d{3})+$)/g;
export const number = (value: number): string => String(value).replace(grouping, ',');
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const dollars = (cost: number | null): string => (cost === null ? '-' : `$${cost.toFixed(4)}`);

export const moment = (time: string): string => `${new Date(time).toISOString().slice(0, 19)}Z`;

const units = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

export function ago(time: string, nowMs = Date.now()): string {
  const seconds = Math.max(0, (nowMs - Date.parse(time)) / 1000);
  const [unit, size] = units.find(([, length]) => seconds >= length) ?? ['s', 1];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

/** Columns, padded to their widest cell. Those in `numeric` are aligned on the right. */
export function table(rows: readonly (readonly string[])[], numeric: readonly number[] = []): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const pad = (cell: string, column: number): string =>
    numeric.includes(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

const noteWidth = 88;
const wrapping = new RegExp(`\\S.{0,${noteWidth - 1}}(?= |$)|\\S+`, 'g');
export const wrapped = (notes: readonly string[]): string[] =>
  notes.flatMap((note) => oneLine(note).match(wrapping) ?? []);
