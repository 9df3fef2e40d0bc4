import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { poolOfOne } from './pool.js';

const SILENCE_MS = 8000;
const BEATS_PER_SILENCE = 8;
const CONTEND_MS = 500;

// A waiter polls, because a statement that blocked on the lock would hold back vacuum for as long as it waited.
const TRY_LOCK = `SELECT pg_try_advisory_lock(hashtextextended($1, 0)) AS held, pg_backend_pid() AS pid`;

// The server's own timeouts do not run while it is halfway through reading a statement or writing an answer.
const END_STALLED_HOLDER = `
  SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND granted AND datname = current_database() AND usename = current_user
    AND (classid::bigint << 32 | objid::bigint) = hashtextextended($1, 0) AND objsubid = 1
    AND wait_event_type = 'Client' AND state_change < now() - $2 * interval '1 millisecond'`;

export interface Lease {
  /** The connection that holds the lock. Nothing can be written on it once the lock is lost. */
  client: pg.PoolClient;
  /** Aborts when the lock is lost, or the job is told to stop. */
  signal: AbortSignal;
}

export interface JobOptions {
  signal: AbortSignal;
  onError: (error: unknown) => void;
  /** How long a holder may be frozen or cut off before it loses the lock. */
  silenceMs?: number;
}

/**
 * Runs `work` in one process at a time. It waits for the job's lock on a connection of its own, and starts over when
 * `work` ends or fails or the lock is lost, until `signal` aborts. `work` must end once its lease's signal aborts.
 */
export async function holdJob(
  pool: pg.Pool,
  name: string,
  { signal, onError, silenceMs = SILENCE_MS }: JobOptions,
  work: (lease: Lease) => Promise<void>,
): Promise<void> {
  const own = poolOfOne(pool, onError);
  while (!signal.aborted) {
    await takeTurn({ pool, own, key: `runledger.job.${name}`, signal, silenceMs }, work).catch((error: unknown) => {
      if (!signal.aborted) onError(error);
    });
    await rest(CONTEND_MS, signal);
  }
  await own.end();
}

/** Waits for the time to pass or the signal to abort, and never rejects. */
export const rest = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);

interface Job {
  pool: pg.Pool;
  own: pg.Pool;
  key: string;
  signal: AbortSignal;
  silenceMs: number;
}

async function takeTurn(job: Job, work: (lease: Lease) => Promise<void>): Promise<void> {
  const client = await job.own.connect();
  const turn = new AbortController();
  const hangUp = new AbortController();
  const stop = (): void => turn.abort();
  let loss: unknown;
  const lose = (cause: unknown): void => {
    loss ??= cause;
    turn.abort();
    hangUp.abort();
  };
  // Closing the connection gives up the lock, and fails any statement that still waits for an answer.
  hangUp.signal.addEventListener('abort', () => client.release(true));
  client.on('error', lose);
  job.signal.addEventListener('abort', stop);
  try {
    const pid = await acquire(job, client);
    if (pid === undefined) return;
    keepAlive(job, client, pid, hangUp.signal).catch(lose);
    await work({ client, signal: turn.signal }).catch((error: unknown) => (loss ??= error));
    if (loss !== undefined) throw loss instanceof Error ? loss : new Error(`${job.key} failed`, { cause: loss });
  } finally {
    job.signal.removeEventListener('abort', stop);
    lose(undefined);
  }
}

/** The pid of the connection, once it holds the lock. */
async function acquire({ key, signal, silenceMs }: Job, client: pg.PoolClient): Promise<number | undefined> {
  await client.query(`
    SET idle_session_timeout = ${silenceMs}; SET idle_in_transaction_session_timeout = ${silenceMs};
    SET statement_timeout = 0`);
  while (!signal.aborted) {
    const [lock] = (await client.query<{ held: boolean; pid: number }>(TRY_LOCK, [key])).rows;
    if (lock?.held) return lock.pid;
    await client.query(END_STALLED_HOLDER, [key, silenceMs]);
    await rest(Math.min(CONTEND_MS, silenceMs / BEATS_PER_SILENCE), signal);
  }
  return undefined;
}

/** Rejects when the lock is lost. An empty statement is the only kind that even a failed transaction accepts. */
async function keepAlive(job: Job, client: pg.PoolClient, pid: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const beat = client.query('').then(() => true);
    // A beat may only be queued behind a long statement, so another connection is asked whether this one still lives.
    while (!(await within(job.silenceMs, beat))) {
      const found = await within(job.silenceMs, job.pool.query('SELECT FROM pg_locks WHERE pid = $1', [pid]));
      if (!found?.rowCount) throw new Error(`The connection that held ${job.key} no longer answers.`);
    }
    await rest(job.silenceMs / BEATS_PER_SILENCE, signal);
  }
}

async function within<Value>(ms: number, answer: Promise<Value>): Promise<Value | undefined> {
  const answered = new AbortController();
  try {
    return await Promise.race([answer, rest(ms, answered.signal).then(() => undefined)]);
  } finally {
    answered.abort();
  }
}
