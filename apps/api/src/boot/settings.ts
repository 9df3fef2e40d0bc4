import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { parsePolicy, Rejection, type Clock } from '@runledger/ledger';
import { type EventStoreOptions, parseTarget } from '@runledger/log';
import { SetupError } from '@runledger/postgres';
import type { Policy } from '@runledger/protocol';

export interface ServeOptions {
  dataDir: string;
  port: number;
  host: string;
  rulesFile?: string;
  /** The demo's, which begins in the past. */
  clock?: Clock;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  databaseUrl?: string;
  eventStore?: EventStoreOptions;
}

export interface Tls {
  cert: Buffer;
  key: Buffer;
}

/** Checks every setting and reads the files that they name, before anything is created or opened. */
export async function readSettings(options: ServeOptions): Promise<{ policy?: Policy; tls?: Tls }> {
  const { host, databaseUrl, eventStore, rulesFile } = options;
  // An unset shell variable gives this, and Node would take it for every address.
  if (host === '') throw new SetupError('--host is empty. Give an address, or 0.0.0.0 for all of them.');
  // The driver reads any other text as the name of a database on a host called "base".
  if (databaseUrl !== undefined && !/^postgres(ql)?:\/\//.test(databaseUrl))
    throw new SetupError('DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE.');
  if (eventStore) parseTarget(eventStore);
  return { policy: rulesFile === undefined ? undefined : await readPolicy(rulesFile), tls: await readTls(options) };
}

const read = (file: string, what: string): Promise<Buffer> =>
  readFile(file).catch((error: unknown) => {
    throw new SetupError(`The ${what} file cannot be read: ${String(error)}`);
  });

async function readPolicy(file: string): Promise<Policy> {
  const policy = parsePolicy(new TextDecoder().decode(await read(file, 'policy')));
  if (policy instanceof Rejection) throw new SetupError(`${file}: ${policy.detail}`);
  return policy;
}

async function readTls({ tlsCertFile, tlsKeyFile }: ServeOptions): Promise<Tls | undefined> {
  if (tlsCertFile === undefined && tlsKeyFile === undefined) return undefined;
  if (tlsCertFile === undefined || tlsKeyFile === undefined)
    throw new SetupError('Give both --tls-cert and --tls-key, or neither.');
  const tls = { cert: await read(tlsCertFile, 'TLS certificate'), key: await read(tlsKeyFile, 'TLS key') };
  try {
    createSecureContext(tls);
  } catch (error) {
    throw new SetupError(`${tlsCertFile} and ${tlsKeyFile} are not a PEM certificate and its key: ${String(error)}`);
  }
  return tls;
}
