import { type Log, openLog } from '@runledger/log';
import { createPool } from '@runledger/postgres';
import type { TestServer } from './server.js';

/** Opens a server's log beside it, in whichever store it is kept. */
export async function withLog<Result>(server: TestServer, work: (log: Log) => Promise<Result>): Promise<Result> {
  const pool = createPool({ connectionString: server.databaseUrl ?? '' }, () => undefined);
  const log = await openLog(pool, server.eventStore);
  try {
    return await work(log);
  } finally {
    await log.close();
    await pool.end();
  }
}
