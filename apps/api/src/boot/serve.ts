import 'reflect-metadata';
import { mkdir } from 'node:fs/promises';
import { Ledger, rulesOf } from '@runledger/ledger';
import { createPool, SetupError, startEmbedded } from '@runledger/postgres';
import { Sessions } from '../http/sessions.js';
import { openCredentials } from './credentials.js';
import { openFolderLog } from './folder-log.js';
import { listen } from './listen.js';
import { createLogger } from './logger.js';
import { readSettings, type ServeOptions } from './settings.js';

export interface Server {
  url: string;
  firstStart: boolean;
  /** A one-time link to the console, as the folder's admin token. Undefined if that was revoked. */
  signInLink(): Promise<string | undefined>;
  /** Finishes the requests under way, then stops everything that `serve` started. */
  close(): Promise<void>;
  /** Resolves if the server can no longer work, and should be closed. */
  failed: Promise<Error>;
}

export async function serve(options: ServeOptions): Promise<Server> {
  const { dataDir, databaseUrl, eventStore, rulesFile } = options;
  const { policy, tls } = await readSettings(options);
  const logger = createLogger();
  const opened: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (const stop of opened.splice(0).reverse())
      await stop().catch((err: unknown) => logger.error({ err }, 'closing failed'));
  };

  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw new SetupError(`${dataDir} cannot be the data folder (${String(error)}). Choose another with --data.`);
    });
    const embedded = databaseUrl === undefined ? await startEmbedded(dataDir) : undefined;
    if (embedded) opened.push(() => embedded.stop());
    const pool = createPool(embedded?.config ?? { connectionString: databaseUrl }, (err) =>
      logger.warn({ err }, 'a database connection was lost'),
    );
    opened.push(() => pool.end());
    const log = await openFolderLog(pool, dataDir, eventStore);
    opened.push(() => log.close());
    const ledger = await Ledger.open(log, { policy, clock: options.clock });
    opened.push(() => ledger.close());
    if (policy && rulesOf(policy).id !== ledger.rules.current.id) {
      throw new SetupError(
        `This log already has another policy than ${rulesFile ?? ''}. Start without --rules to keep it.`,
      );
    }
    const { runnerTokens, firstStart, admin } = await openCredentials(ledger, dataDir);
    const sessions = await Sessions.open(pool);
    const http = await listen({ ledger, pool, runnerTokens, sessions, logger, dataDir }, { ...options, tls });
    opened.push(() => http.close());

    const stopped = embedded?.exited ?? new Promise<never>(() => undefined);
    return {
      url: http.url,
      firstStart,
      signInLink: async () => (admin?.revokedAt === null ? http.url + (await sessions.link(admin.id)).path : undefined),
      close,
      failed: stopped.then(() => new Error('PostgreSQL stopped, and could not be restarted.')),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
