import { tickTask, type Ledger } from '@runledger/ledger';
import { isUnavailable, rest } from '@runledger/postgres';
import type pg from 'pg';
import type { Changes } from './changes.js';
import { timers, type TaskKey } from './projection.js';
import { isMissingTable, tableOf } from './tables.js';

const ticksAtOnce = 50;
/** A tick that takes longer goes on by itself, while other tasks get theirs. */
const patienceMs = 1000;

// A claim moves the timer on, from 2 seconds to 4 minutes, so a tick that fails or dies with its process is sent again.
// One that succeeds adds a record, and the follower then replaces the row.
const claimDue = `
  UPDATE ${tableOf(timers)} SET tick_at = $1::timestamptz + interval '2 seconds' * 2 ^ least(ticks, 7), ticks = ticks + 1
  WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM ${tableOf(timers)} WHERE tick_at <= $1 ORDER BY tick_at LIMIT ${ticksAtOnce} FOR UPDATE SKIP LOCKED))
  RETURNING tenant, task_id AS "taskId"`;

interface Options {
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

/** Sends due tasks their tick. Every process does this, and a tick is decided against the stream, so it counts once. */
export async function fireTimers(
  pool: pg.Pool,
  ledger: Ledger,
  changes: Changes,
  { signal, onError }: Options,
): Promise<void> {
  const underWay = new Set<Promise<unknown>>();
  const send = ({ tenant, taskId }: TaskKey): Promise<unknown> => {
    const sent = tickTask(ledger, tenant, taskId)
      .catch((cause: unknown) => onError(new Error(`The timer of task ${JSON.stringify(taskId)} failed.`, { cause })))
      .finally(() => underWay.delete(sent));
    underWay.add(sent);
    return sent;
  };
  const claim = async (): Promise<TaskKey[]> => {
    const { rows } = await pool.query<TaskKey>(claimDue, [ledger.clock()]);
    if (rows.length > 0) await ledger.rules.stream.refresh();
    return rows;
  };

  while (!signal.aborted) {
    const count = changes.count(timers.name);
    const due = await claim().catch((error: unknown) => {
      // The follower reports an outage, and builds a missing table.
      if (!isMissingTable(error) && !isUnavailable(error)) onError(error);
      return [];
    });
    const sent = new AbortController();
    void Promise.all(due.map(send)).then(() => sent.abort());
    await rest(patienceMs, sent.signal);
    if (due.length < ticksAtOnce) await changes.after(timers.name, count, signal);
  }
  await Promise.all(underWay);
}
