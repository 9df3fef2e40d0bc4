import type { ResponseOf, Runledger } from '@runledger/client';
import type { UseQueryOptions } from '@tanstack/react-query';

export type Activation = ResponseOf<'activateRules'>;

/** The policies that have been in force, newest first. */
export const policiesQuery = (ledger: Runledger): UseQueryOptions<Activation[]> => ({
  queryKey: ['policies'],
  queryFn: async ({ signal }) => (await ledger.history.listRules({ signal })).items.toReversed(),
});
