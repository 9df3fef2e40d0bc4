import { type Credentials, EventStoreDBClient } from '@eventstore/db-client';
import { SetupError } from '@runledger/postgres';

const shape = /^(?:esdb|kurrentdb)(\+discover)?:\/\/(?:([^:]+):(.*)@)?([^@?]+)(?:\?([^@]*))?$/;

const knownOptions = [
  ...['tls', 'tlsCAFile', 'userCertFile', 'userKeyFile', 'connectionName', 'keepAliveInterval', 'keepAliveTimeout'],
  ...['nodePreference', 'maxDiscoverAttempts', 'discoveryInterval', 'gossipTimeout'],
];

export interface Target {
  /** Holds no credentials, since the client quotes it in its warnings and errors. */
  address: string;
  credentials?: Credentials;
}

/** No message quotes any part of the URL: in a malformed one, the password could be anywhere. */
export function parseTarget(url: string): Target {
  const [, discover = '', username, password = '', hosts, options] = shape.exec(url.trim()) ?? [];
  if (hosts === undefined) throw malformed();
  const isKnown = (name: string): boolean => knownOptions.some((known) => known.toLowerCase() === name.toLowerCase());
  if (![...new URLSearchParams(options).keys()].every(isKnown)) {
    throw new SetupError(`EVENTSTORE_URL may have only these options: ${knownOptions.join(', ')}.`);
  }
  const address = `esdb${discover}://${hosts}${options ? `?${options}` : ''}`;
  if (username === undefined) return { address };
  try {
    return { address, credentials: { username: decodeURIComponent(username), password: decodeURIComponent(password) } };
  } catch {
    throw malformed();
  }
}

export function createClient({ address }: Target): EventStoreDBClient {
  try {
    // This keeps the client off BatchAppend, where it enforces no deadline, and one lost connection fails the appends
    // of every client in the process.
    return Object.assign(EventStoreDBClient.connectionString(address), { supports: () => Promise.resolve(false) });
  } catch (error) {
    if (!(error instanceof Error) || 'connectionString' in error) throw malformed();
    throw new SetupError(`EVENTSTORE_URL cannot be used: ${error.message}`);
  }
}

function malformed(): SetupError {
  return new SetupError(
    'EVENTSTORE_URL must look like esdb://USER:PASSWORD@HOST:PORT?tls=true, with the password percent-encoded.',
  );
}
