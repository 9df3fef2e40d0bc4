interface Cursor {
  cursor?: string;
}

export async function* everyItem<Item>(
  query: Cursor | undefined,
  fetchPage: (query: Cursor) => Promise<{ items: Item[]; nextCursor: string | null }>,
): AsyncGenerator<Item> {
  let cursor = query?.cursor;
  do {
    const page = await fetchPage({ ...query, cursor });
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined);
}
