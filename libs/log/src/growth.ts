import type { Growth, GrowthPage, Log, LogRange } from './log.js';

const pageBytes = 8 * 1024 * 1024;
const concurrentReads = 64;

/** `readGrowth`, for a store that has no cheaper way than to read the records. */
export async function growthByReading(
  log: Pick<Log, 'readAll' | 'readRevisions'>,
  range: LogRange,
): Promise<GrowthPage> {
  const { records, position, atEnd } = await log.readAll({ ...range, maxBytes: pageBytes });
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
