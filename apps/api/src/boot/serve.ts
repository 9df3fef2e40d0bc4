import 'reflect-metadata';
import { mkdir, readFile } from 'node:fs/promises';
import { Ledger, parsePolicy, Rejection, rulesOf } from '@runledger/ledger';
import { type EventStoreOptions, parseTarget } from '@runledger/log';
import { createPool, SetupError, startEmbedded } from '@runledger/postgres';
import type { Policy } from '@runledger/protocol';
import { openCredentials } from './credentials.js';
import { openFolderLog } from './folder-log.js';
import { listen } from './listen.js';
import { createLogger } from './logger.js';

export interface ServeOptions {
  dataDir: string;
  port: number;
  host: string;
  rulesFile?: string;
  databaseUrl?: string;
  eventStore?: EventStoreOptions;
}

export interface Server {
  url: string;
  firstStart: boolean;
  /** Finishes the requests under way, then stops everything that `serve` started. */
  close(): Promise<void>;
  /** Resolves if the server can no longer work, and should be closed. */
  failed: Promise<Error>;
}

export async function serve(options: ServeOptions): Promise<Server> {
  const { dataDir, databaseUrl, eventStore, rulesFile } = options;
  // The driver reads any other text as the name of a database on a host called "base".
  if (databaseUrl !== undefined && !/^postgres(ql)?:\/\//.test(databaseUrl))
    throw new SetupError('DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE.');
  if (eventStore) parseTarget(eventStore);
  const logger = createLogger();
  const opened: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (const stop of opened.splice(0).reverse())
      await stop().catch((err: unknown) => logger.error({ err }, 'closing failed'));
  };

  try {
    const policy = rulesFile === undefined ? undefined : await readPolicy(rulesFile);
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    const embedded = databaseUrl === undefined ? await startEmbedded(dataDir) : undefined;
    if (embedded) opened.push(() => embedded.stop());
    const pool = createPool(embedded?.config ?? { connectionString: databaseUrl }, (err) =>
      logger.warn({ err }, 'a database connection was lost'),
    );
    opened.push(() => pool.end());
    const log = await openFolderLog(pool, dataDir, eventStore);
    opened.push(() => log.close());
    const ledger = await Ledger.open(log, { policy });
    opened.push(() => ledger.close());
    if (policy && rulesOf(policy).id !== ledger.rules.current.id) {
      throw new SetupError(
        `This log already has another policy than ${rulesFile ?? ''}. Start without --rules to keep it.`,
      );
    }
    const { runnerTokens, firstStart } = await openCredentials(ledger, dataDir);
    const http = await listen({ ledger, pool, runnerTokens, logger, dataDir }, options);
    opened.push(() => http.close());

    const stopped = embedded?.exited ?? new Promise<never>(() => undefined);
    return {
      url: http.url,
      firstStart,
      close,
      failed: stopped.then(() => new Error('PostgreSQL stopped, and could not be restarted.')),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

async function readPolicy(file: string): Promise<Policy> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new SetupError(`The policy file cannot be read: ${String(error)}`);
  });
  const policy = parsePolicy(new TextDecoder().decode(bytes));
  if (policy instanceof Rejection) throw new SetupError(`${file}: ${policy.detail}`);
  return policy;
}
