import { EventStoreDBClient } from '@eventstore/db-client';
import { SetupError } from '@runledger/postgres';
import { malformedUrl, type Target } from './target.js';

export function createClient({ address }: Target): EventStoreDBClient {
  const client = parse(address);
  const reconnect = client['handleError'];
  // Left alone, this ends the process with an unhandled rejection when it awaits a search for the leader that fails.
  client['handleError'] = (...args) => reconnect(...args).catch(() => undefined);
  return client;
}

function parse(address: string): EventStoreDBClient {
  try {
    return EventStoreDBClient.connectionString(address);
  } catch (error) {
    if (!(error instanceof Error) || 'connectionString' in error) throw malformedUrl();
    throw new SetupError(`EVENTSTORE_URL cannot be used: ${error.message}`);
  }
}
