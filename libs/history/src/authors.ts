import { contentsAt, textAt, type Ledger } from '@runledger/ledger';
import type { Author, NamedAuthor } from '@runledger/protocol';

/** Looks up the names of these authors' tokens, and returns a function that gives an author with its name. */
export async function nameAuthors(
  { log, tokens }: Ledger,
  authors: readonly Author[],
): Promise<(author: Author) => NamedAuthor> {
  const issuedAt = ({ id }: Author): number | undefined => tokens.get(id)?.revision;
  const revisions = new Set(authors.map(issuedAt).filter((revision) => revision !== undefined));
  const contents = await contentsAt(log, tokens.stream.name, [...revisions]);
  return (author) => ({ ...author, name: textAt(contents.get(issuedAt(author) ?? 0), 'name') });
}
