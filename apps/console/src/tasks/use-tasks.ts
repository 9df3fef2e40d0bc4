import type { Query, ResponseOf } from '@runledger/client';
import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useSession } from '../shell/session.js';
import { stuckRows, taskRow, type Row } from './rows.js';

const pollMs = 2000;

export interface Tasks {
  rows: Row[];
  parked: NonNullable<ResponseOf<'listTasks'>['parked']>;
}

interface TasksQuery {
  data: Tasks | undefined;
  error: Error | null;
  refetch: () => Promise<unknown>;
  loadMore: () => Promise<unknown>;
}

/** Stuck tasks by cause and then all others, or one plain list when the filter names a cause. */
export function useTasks(filter: Query<'listTasks'>): TasksQuery {
  const { ledger } = useSession();
  const isGrouped = filter.reason === undefined;
  const stuck = useQuery({
    queryKey: ['stuck', filter],
    async queryFn({ signal }) {
      if (!isGrouped) return [];
      const [causes, newest] = await Promise.all([
        ledger.stuckCauses({ signal }),
        ledger.listTasks({ ...filter, stuck: true, limit: 200 }, { signal }),
      ]);
      return stuckRows(causes.items, newest, Object.values(filter).some(Boolean));
    },
    refetchInterval: pollMs,
    placeholderData: keepPreviousData,
  });
  const others = useInfiniteQuery({
    queryKey: ['tasks', filter],
    queryFn: ({ pageParam, signal }) =>
      ledger.listTasks({ ...filter, stuck: !isGrouped, limit: 100, cursor: pageParam || undefined }, { signal }),
    initialPageParam: '',
    getNextPageParam: ({ nextCursor }) => nextCursor,
    // Every page is read again, so a list that has been scrolled far is refreshed less often.
    refetchInterval: ({ state }) => pollMs * (state.data?.pages.length ?? 1),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  function join(first: Row[], pages: ResponseOf<'listTasks'>[]): Tasks {
    // The two lists are read at different moments, so a task that has just become stuck can be in both.
    const keys = new Set(first.map(({ key }) => key));
    const rest = pages.flatMap(({ items }) => items.map(taskRow)).filter(({ key }) => !keys.has(key));
    const heading: Row[] =
      first.length > 0 && rest.length > 0 ? [{ key: 'others', kind: 'heading', text: 'Not stuck' }] : [];
    const cursor = pages.at(-1)?.nextCursor;
    const more: Row[] = cursor ? [{ key: `more ${cursor}`, kind: 'more' }] : [];
    return { rows: [...first, ...heading, ...rest, ...more], parked: pages[0]?.parked ?? [] };
  }

  return {
    data: stuck.data && others.data && join(stuck.data, others.data.pages),
    error: others.error ?? stuck.error,
    refetch: () => Promise.all([stuck.refetch(), others.refetch()]),
    loadMore: others.fetchNextPage,
  };
}
