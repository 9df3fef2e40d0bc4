import { EventStoreDBClient } from '@eventstore/db-client';
import { SetupError } from '@runledger/postgres';
import { malformedUrl, type Target } from './target.js';

/** Replaces two of the client's internal members. faults.test.ts fails if an upgrade undoes either. */
export function createClient({ address }: Target): EventStoreDBClient {
  const client = parse(address);
  const reconnect = client['handleError'];
  const repairs: { supports: () => Promise<boolean>; handleError: (...args: Parameters<typeof reconnect>) => void } = {
    // This keeps it off BatchAppend, where it enforces no deadline, and one lost connection fails the appends of every
    // client in the process.
    supports: () => Promise.resolve(false),
    // It would end the process with an unhandled rejection in two ways: by awaiting a search for the leader that
    // fails, and by closing the channel under an append that is just starting.
    handleError: (...args) => void setImmediate(() => void reconnect(...args).catch(() => undefined)),
  };
  return Object.assign(client, repairs);
}

function parse(address: string): EventStoreDBClient {
  try {
    return EventStoreDBClient.connectionString(address);
  } catch (error) {
    if (!(error instanceof Error) || 'connectionString' in error) throw malformedUrl();
    throw new SetupError(`EVENTSTORE_URL cannot be used: ${error.message}`);
  }
}
