/**
 * `kind-id/id`, or `kind` alone. EventStoreDB takes what precedes the first dash as a stream's category, and reserves
 * names that start with `$`. Ids are percent-encoded, so an id with a lone surrogate is refused with a URIError.
 */
export function streamName(kind: string, ...ids: string[]): string {
  if (!/^[a-z]\w*$/i.test(kind)) throw new RangeError(`A stream's kind must be one word, not ${JSON.stringify(kind)}`);
  return ids.length === 0 ? kind : `${kind}-${ids.map(encodeURIComponent).join('/')}`;
}

export function parseStreamName(name: string): { kind: string; ids: string[] } {
  const dash = name.indexOf('-');
  if (dash === -1) return { kind: name, ids: [] };
  const encodedIds = name.slice(dash + 1).split('/');
  return { kind: name.slice(0, dash), ids: encodedIds.map(decodeURIComponent) };
}
