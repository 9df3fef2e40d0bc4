/** Runledger never deletes, so someone else did. What is left of the stream must not pass for all of it. */
export class DamagedStreamError extends Error {
  override readonly name = 'DamagedStreamError';

  constructor(stream: string, what = 'was deleted or cut short in EventStoreDB') {
    super(`Stream ${stream} ${what}. Restore it from a backup.`);
  }
}
