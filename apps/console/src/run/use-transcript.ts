import type { ResponseOf } from '@runledger/client';
import { skipToken, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { useSession } from '../shell/session.js';
import { pollMs } from '../task/use-task.js';

/** The end of a run, oldest item first. `nextCursor` leads to what came before. */
export type Page = ResponseOf<'getTranscript'>;
export type Item = Page['items'][number];

export interface TranscriptQuery {
  data: Page | undefined;
  error: Error | null;
  refetch: () => Promise<unknown>;
  loadEarlier: () => void;
}

function merged(...lists: Item[][]): Item[] {
  const byFirstSeq = new Map(lists.flat().map((item) => [item.firstSeq, item]));
  return [...byFirstSeq.values()].sort((a, b) => a.firstSeq - b.firstSeq);
}

/** A change to an item that has not been loaded is left for the page that holds it. */
function withChanges(known: Page, changes: Page): Page {
  const loaded = changes.items.filter(({ firstSeq }) => firstSeq >= Number(known.nextCursor));
  return { ...changes, items: merged(known.items, loaded), nextCursor: known.nextCursor };
}

export function useTranscript(runId: string | undefined, at: number | undefined): TranscriptQuery {
  const { ledger } = useSession();
  const queries = useQueryClient();
  const queryKey = ['transcript', runId, at];
  const cached = (): Page | undefined => queries.getQueryData(queryKey);

  async function follow(run: string, signal: AbortSignal): Promise<Page> {
    const known = cached();
    if (known && !known.partial) {
      const changes = await ledger.getTranscript(run, { at, changedAfter: known.throughSeq, limit: 1000 }, { signal });
      // With more than a page of changes it is quicker to begin again at the end.
      if (changes.nextCursor === null) return withChanges(cached() ?? known, changes);
    }
    const end = await ledger.getTranscript(run, { at, order: 'desc', quick: !known }, { signal });
    return { ...end, items: merged(end.items) };
  }

  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: runId === undefined ? skipToken : ({ signal }) => follow(runId, signal),
    refetchInterval: ({ state }) => (at === undefined || state.data?.partial ? pollMs : false),
    placeholderData: (previous, query) => (query?.queryKey[1] === runId ? previous : undefined),
    // An erasure is no change to follow, so a transcript that has been left is not kept.
    gcTime: 0,
  });

  const earlier = useMutation({
    async mutationFn() {
      const cursor = cached()?.nextCursor;
      if (runId === undefined || !cursor) return;
      const { items, nextCursor, throughSeq } = await ledger.getTranscript(runId, { at, order: 'desc', cursor });
      queries.setQueryData<Page>(queryKey, (known) =>
        known?.nextCursor === cursor
          ? {
              ...known,
              items: merged(items, known.items),
              nextCursor,
              throughSeq: Math.min(throughSeq, known.throughSeq),
            }
          : known,
      );
    },
  });

  function loadEarlier(): void {
    if (!earlier.isPending && data?.nextCursor && !data.partial) earlier.mutate();
  }
  return { data, error: error ?? earlier.error, refetch: () => (earlier.reset(), refetch()), loadEarlier };
}
