import { SetupError } from '@runledger/postgres';

const shape = /^(?:esdb|kurrentdb)(\+discover)?:\/\/(?:([^:]+):(.*)@)?([^@?]+)(?:\?([^@]*))?$/;

const knownOptions = [
  ...['tls', 'tlsCAFile', 'userCertFile', 'userKeyFile', 'connectionName', 'keepAliveInterval', 'keepAliveTimeout'],
  ...['nodePreference', 'maxDiscoverAttempts', 'discoveryInterval', 'gossipTimeout'],
];

export interface EventStoreOptions {
  url: string;
  /** Begins the name of every stream, so that several logs can share a server. */
  prefix?: string;
}

export interface Target {
  /** Holds no credentials, since the client quotes it in its warnings and errors. */
  address: string;
  credentials?: { username: string; password: string };
  prefix: string;
}

/** No message quotes any part of the URL: in a malformed one, the password could be anywhere. */
export function parseTarget({ url, prefix = 'runledger' }: EventStoreOptions): Target {
  if (!/^\w{1,64}$/.test(prefix))
    throw new SetupError('EVENTSTORE_PREFIX must be up to 64 letters, digits and underscores.');
  const [, discover = '', username, password = '', hosts, options] = shape.exec(url.trim()) ?? [];
  if (hosts === undefined) throw malformedUrl();
  const isKnown = (name: string): boolean => knownOptions.some((known) => known.toLowerCase() === name.toLowerCase());
  if (![...new URLSearchParams(options).keys()].every(isKnown)) {
    throw new SetupError(`EVENTSTORE_URL may have only these options: ${knownOptions.join(', ')}.`);
  }
  const address = `esdb${discover}://${hosts}${options ? `?${options}` : ''}`;
  if (username === undefined) return { address, prefix };
  try {
    return {
      address,
      prefix,
      credentials: { username: decodeURIComponent(username), password: decodeURIComponent(password) },
    };
  } catch {
    throw malformedUrl();
  }
}

export function malformedUrl(): SetupError {
  return new SetupError(
    'EVENTSTORE_URL must look like esdb://USER:PASSWORD@HOST:PORT?tls=true, with the password percent-encoded.',
  );
}
