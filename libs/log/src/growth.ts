import type { Growth, GrowthPage, Log, LogPage } from './log.js';
import type { StoredRecord } from './record.js';

const concurrentReads = 64;

/** `readGrowth`, for a store that has no cheaper way than to read a page of the records. */
export async function growthIn(
  log: Pick<Log, 'readRevisions'>,
  { records, position, atEnd }: LogPage<Pick<StoredRecord, 'header' | 'hash'>>,
): Promise<GrowthPage> {
  const grown = new Map<string, Growth>();
  for (const { header, hash } of records) {
    const { stream, revision } = header;
    const from = grown.get(stream)?.from ?? { revision: revision - 1, hash: null };
    grown.delete(stream);
    grown.set(stream, { stream, from, to: { revision, hash } });
  }
  const continued = [...grown.values()].filter(({ from }) => from.revision > 0);
  for (let start = 0; start < continued.length; start += concurrentReads) {
    await Promise.all(
      continued.slice(start, start + concurrentReads).map(async ({ stream, from }) => {
        from.hash = (await log.readRevisions(stream, [from.revision]))[0]?.hash ?? null;
      }),
    );
  }
  return { streams: [...grown.values()], position, atEnd };
}
