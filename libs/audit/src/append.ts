import { FollowedStream, type Ledger, type NewRecord } from '@runledger/ledger';

export type Store = Pick<Ledger, 'log' | 'clock'>;

/** Backups and restores are put on record here. */
export const backupStream = 'backups';

/** Appends to a short stream that belongs to the whole log. */
export const appendTo = (store: Store, stream: string, record: NewRecord): Promise<void> =>
  new FollowedStream(store, stream, null, () => undefined).update(() => record);
