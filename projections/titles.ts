import { storable } from './engine/folds.js';
import { projection } from './engine/projection.js';

export const gramLength = 3;

/** Text as it is searched. Upper case comes first, so that ß finds SS and a final sigma any other. */
export const searchable = (text: string): string =>
  storable(text).normalize().toUpperCase().toLowerCase().replaceAll('ς', 'σ');

/** A number for each three characters in a row. A text holds all the numbers of any part of it. */
export function gramsOf(text: string): number[] {
  const grams = new Set<number>();
  for (let end = gramLength; end <= text.length; end++)
    grams.add((text.charCodeAt(end - 3) << 20) ^ (text.charCodeAt(end - 2) << 10) ^ text.charCodeAt(end - 1));
  return [...grams];
}

/** The only free text in the read models. It is apart from `tasks`, so that its index is written once for a task. */
export const titles = projection({
  name: 'titles',
  version: 1,
  // A title is kept as JSON, in which a NUL or a lone surrogate survives.
  columns: { title: 'text', searchable: 'text', grams: 'integer[]' },
  indexes: ['USING gin (grams)'],
  rows({ id, title }) {
    const text = searchable(`${id}\n${title ?? ''}`);
    return [{ title: JSON.stringify(title), searchable: text, grams: gramsOf(text) }];
  },
});
