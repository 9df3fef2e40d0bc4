import { randomBytes } from 'node:crypto';
import { migrate, SetupError } from '@runledger/postgres';
import type pg from 'pg';
import { query, statement } from './postgres/query.js';

/** Which log the caller means to open. Without either field, it is whichever is there, or else a new one. */
export interface WantedLog {
  /** A new log takes this id, as when a bundle is restored. An existing log with another id is refused. */
  id?: string;
  /** Refuses to make a new log. */
  mustExist?: boolean;
}

export class WrongLogError extends SetupError {}

type Store = 'PostgreSQL' | 'EventStoreDB';

const migrations = [
  `CREATE TABLE runledger.log (
    id text NOT NULL,
    store text NOT NULL,
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton)
  )`,
];

const select = statement('identity', 'SELECT id, store FROM runledger.log');
const insert = statement('identify', 'INSERT INTO runledger.log (id, store) VALUES ($1, $2) ON CONFLICT DO NOTHING');

const remedies: Record<Store, string> = {
  PostgreSQL: 'Unset EVENTSTORE_URL',
  EventStoreDB: 'Set EVENTSTORE_URL as it was',
};

/** The id of the log that this database belongs to, if it has one yet. A database serves one store, for ever. */
export async function findLog(pool: pg.Pool, store: Store, wanted: WantedLog): Promise<string | undefined> {
  await migrate(pool, 'identity', migrations);
  const [found] = await query<{ id: string; store: Store }>(pool, select);
  if (found && found.store !== store) {
    throw new SetupError(
      `This database belongs to a log that is kept in ${found.store}, not in ${store}. ${remedies[found.store]}. ` +
        'To move between stores, export a bundle and restore it with a new data folder and database.',
    );
  }
  if (wanted.id !== undefined && found && found.id !== wanted.id) {
    throw new WrongLogError(`The database holds log ${found.id}, not ${wanted.id}.`);
  }
  if (wanted.mustExist && !found) throw new WrongLogError('The database holds no log.');
  return found?.id;
}

/** Of several processes that make the log at once, all get the winner's id. */
export async function findOrCreateLog(pool: pg.Pool, store: Store, wanted: WantedLog): Promise<string> {
  const { id = randomBytes(32).toString('hex') } = wanted;
  if (!/^[0-9a-f]{64}$/.test(id)) throw new RangeError(`${JSON.stringify(id)} is not a log's id`);
  for (;;) {
    const found = await findLog(pool, store, wanted);
    if (found !== undefined) return found;
    await query(pool, insert, [id, store]);
  }
}
