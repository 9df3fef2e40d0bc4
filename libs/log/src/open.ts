import type pg from 'pg';
import type { EventStoreOptions } from './eventstore/target.js';
import type { WantedLog } from './identity.js';
import type { Log } from './log.js';
import { PostgresLog } from './postgres/postgres-log.js';

/** The log in EventStoreDB if one is given, and otherwise in PostgreSQL. The gRPC client is loaded only when needed. */
export async function openLog(pool: pg.Pool, eventStore?: EventStoreOptions, wanted?: WantedLog): Promise<Log> {
  if (!eventStore) return PostgresLog.open(pool, wanted);
  const { EventStoreLog } = await import('./eventstore/eventstore-log.js');
  return EventStoreLog.open(pool, eventStore, wanted);
}
