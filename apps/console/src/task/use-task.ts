import type { Explanation, TimelineItem } from '@runledger/client';
import { keepPreviousData, replaceEqualDeep, skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useSession } from '../shell/session.js';

export const pollMs = 1000;
export const taskKey = (id: string): string[] => ['task', id];

/** The view is cheap to read, and changes with time and other tasks too. The timeline is read only when it has. */
export function usePresent(id: string): UseQueryResult<Explanation> {
  const { ledger } = useSession();
  return useQuery({
    queryKey: taskKey(id),
    async queryFn({ client, queryKey, signal }) {
      const known = client.getQueryData<Explanation>(queryKey);
      if (known && replaceEqualDeep(known.task, await ledger.getTask(id, { signal })) === known.task) return known;
      return ledger.history.explainTask(id, {}, { signal });
    },
    refetchInterval: pollMs,
  });
}

/** The task at another moment, or under other rules. Without a moment it follows the present. */
export function useOtherwise(present: Explanation, at?: string, rules?: string): UseQueryResult<Explanation> {
  const { ledger } = useSession();
  const { id, revision } = present.task;
  return useQuery({
    queryKey: ['explanation', id, at ?? { revision }, rules],
    queryFn:
      (at ?? rules) === undefined
        ? skipToken
        : ({ signal }) => ledger.history.explainTask(id, { at, rules }, { signal }),
    placeholderData: keepPreviousData,
    gcTime: 30_000,
  });
}

export function authorName({ author, type }: Pick<TimelineItem, 'author'> & { type?: string }): string {
  // Whoever ran the import did not do what it found.
  if (type?.startsWith('mirror.')) return 'import';
  const name = author.kind === 'runner' ? 'runner' : (author.name ?? author.kind);
  return author.onBehalfOf === undefined ? name : `${name}, for ${author.onBehalfOf}`;
}
