import type { RecordedEvent } from '@eventstore/db-client';
import { migrate, SetupError } from '@runledger/postgres';
import type pg from 'pg';
import { findLog, findOrCreateLog, type WantedLog } from '../identity.js';
import { LogUnavailableError } from '../log.js';
import { queryValue, statement } from '../postgres/query.js';
import type { Position } from '../record.js';
import type { Calls, Connection } from './connection.js';
import { positionOf } from './events.js';

// The log's id would not do as the key: a restored copy has the same one.
const migrations = [
  `CREATE TABLE runledger.pairing (key uuid NOT NULL, prefix text);
   INSERT INTO runledger.pairing (key) VALUES (gen_random_uuid())`,
];

const read = statement('pairing', 'SELECT to_json(pairing) AS value FROM runledger.pairing');
const confirm = statement('pair', 'UPDATE runledger.pairing SET prefix = $1 RETURNING prefix AS value');

/**
 * Ties one prefix of one EventStoreDB to one database, since neither is of use without the other. The stream that is
 * named by the prefix alone holds a marker, whose event id is a random key from the database.
 */
export async function pair(
  pool: pg.Pool,
  connection: Connection,
  prefix: string,
  wanted: WantedLog,
): Promise<{ id: string; origin: Position }> {
  const readMarker = async (calls: Calls): Promise<RecordedEvent | undefined> =>
    (await calls.readStream(prefix, { maxCount: 1 }))?.[0];

  await findLog(pool, 'EventStoreDB', wanted);
  await migrate(pool, 'pairing', migrations);
  const { key, prefix: paired } = await queryValue<{ key: string; prefix: string | null }>(pool, read);
  if (paired !== null && paired !== prefix) {
    throw new SetupError(`This database belongs to the log under the prefix ${paired}. Set EVENTSTORE_PREFIX to that.`);
  }
  let marker = await connection.run(readMarker);
  if (!marker && paired === null) {
    const id = await findOrCreateLog(pool, 'EventStoreDB', wanted);
    await connection.run((calls) => calls.append(prefix, 0, [{ id: key, type: 'log', json: JSON.stringify({ id }) }]));
    marker = await connection.run(readMarker);
  }
  if (!marker) {
    throw new SetupError("This EventStoreDB does not hold the database's log. Check EVENTSTORE_URL.");
  }
  if (marker.id !== key) {
    throw new SetupError(
      `The log under the prefix ${prefix} in this EventStoreDB keeps its content in another PostgreSQL database. ` +
        'Check DATABASE_URL and the data folder, or set EVENTSTORE_PREFIX to start a separate log.',
    );
  }
  if (paired === null) await queryValue(pool, confirm, [prefix]);

  connection.checkServer = async (calls) => {
    if ((await readMarker(calls))?.id !== key)
      throw new LogUnavailableError('The EventStoreDB that answers now does not hold this log');
  };
  return { id: await findOrCreateLog(pool, 'EventStoreDB', wanted), origin: positionOf(marker) };
}
