import pg from 'pg';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_DELAY_MS = 10_000;

// An acknowledgement promises durability, so asynchronous commit is turned off; stricter levels are kept.
const SESSION_SETTINGS = `
  SET default_transaction_isolation = 'read committed';
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

/** A pool that outlives its server. `onError` hears of idle connections that were lost; busy ones reject their query. */
export function createPool(config: pg.PoolConfig, onError: (error: Error) => void): pg.Pool {
  const pool = new pg.Pool({
    fallback_application_name: 'runledger',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_DELAY_MS,
    ...config,
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool awaits this, though its types say void
    onConnect: async (client) => {
      // The pool listens to idle clients only, and an error event that nobody hears ends the process.
      client.on('error', () => undefined);
      await client.query(SESSION_SETTINGS);
    },
  });
  pool.on('error', (error) => onError(error));
  return pool;
}

/** One more connection to a pool's database, for work that would keep one of the pool's own for good. */
export const poolOfOne = ({ options }: pg.Pool, onError: (error: Error) => void): pg.Pool =>
  // The pool hides its password from a spread.
  createPool({ ...options, password: options.password, max: 1 }, onError);

/** Commits what `work` did, or rolls it back if `work` throws. If the connection is lost, either may have happened. */
export async function transaction<T>(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  let broken = false;
  try {
    await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
    const result = await work(client);
    const { command } = await client.query('COMMIT');
    // PostgreSQL answers the COMMIT of a failed transaction with a rollback, and no error.
    if (command !== 'COMMIT') throw new Error('The transaction was rolled back because a statement in it failed.');
    return result;
  } catch (error) {
    await client.query('ROLLBACK').catch(() => (broken = true));
    throw error;
  } finally {
    client.release(broken);
  }
}
