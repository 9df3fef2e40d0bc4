import { randomBytes } from 'node:crypto';
import { afterEach } from '@jest/globals';
import { createPool } from '@runledger/postgres';
import { createDatabase } from '../../../../../test/support/postgres.js';
import type { WantedLog } from '../../identity.js';
import { EventStoreLog } from '../eventstore-log.js';
import { StandIn, type StandInOptions } from './stand-in.js';

const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export const newPrefix = () => `test_${randomBytes(8).toString('hex')}`;

export async function startStandIn(options?: StandInOptions) {
  const standIn = await StandIn.start(options);
  cleanUps.push(() => standIn.stop());
  return standIn;
}

/** The real server that EVENTSTORE_URL names, or else a stand-in. */
export const anyServerUrl = async () => process.env.EVENTSTORE_URL || (await startStandIn()).url;

export async function newPool() {
  const pool = createPool({ connectionString: await createDatabase() }, () => undefined);
  cleanUps.push(() => pool.end());
  return pool;
}

export async function open(pool, options: Parameters<typeof EventStoreLog.open>[1], wanted?: WantedLog) {
  const log = await EventStoreLog.open(pool, options, wanted);
  cleanUps.push(() => log.close());
  return log;
}
