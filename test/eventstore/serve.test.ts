import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { Runledger } from '@runledger/client';
import { startStandIn } from '../../libs/log/src/eventstore/testing/fixture.js';
import { createDatabase } from '../support/postgres.js';
import { startServer, type TestServer } from '../support/server.js';

const clientOf = ({ url, token }: TestServer) => new Runledger({ url, token });
const createTask = (server: TestServer, id: string) => clientOf(server).createTask({ id, title: `Task ${id}` });
const titleOf = async (server: TestServer, id: string) => (await clientOf(server).getTask(id)).title;

it('serves through a change of leader and an outage, and logs no password', async () => {
  const standIn = await startStandIn({ nodes: 3 });
  const server = await startServer({
    eventStoreUrl: standIn.url.replace('//', '//app:hunter2@'),
    env: { RUNLEDGER_LOG_LEVEL: 'trace', DEBUG: 'esdb:connection' },
  });
  await createTask(server, 'before');
  standIn.stopNode(0);
  standIn.leader = 1;
  await createTask(server, 'after');
  expect([await titleOf(server, 'before'), await titleOf(server, 'after')]).toEqual(['Task before', 'Task after']);

  standIn.stop();
  expect((await fetch(`${server.url}/readyz`)).status).toBe(503);
  await standIn.startNode(1);
  expect(await titleOf(server, 'after')).toBe('Task after');
  expect(await server.stop()).toBe(0);
  expect(server.logs()).toContain('Using connection string');
  expect(server.logs()).not.toContain('hunter2');
});

it('never starts an empty ledger on a data folder that has served another', async () => {
  const first = await startServer({ eventStoreUrl: (await startStandIn()).url });
  await createTask(first, 'kept');
  await first.stop();
  const { dataDir, databaseUrl } = first;
  const [idFile, otherDatabase] = [join(dataDir, 'log.id'), await createDatabase()];
  const id = readFileSync(idFile, 'utf8');

  await expect(startServer({ dataDir, databaseUrl, eventStoreUrl: null })).rejects.toThrow('Set EVENTSTORE_URL');
  await expect(startServer({ dataDir, databaseUrl: otherDatabase, eventStoreUrl: null })).rejects.toThrow(
    'The data folder has served another',
  );
  const again = await startServer({ dataDir, databaseUrl, eventStoreUrl: first.eventStore?.url });
  expect(await titleOf(again, 'kept')).toBe('Task kept');
  await again.stop();

  rmSync(idFile);
  await startServer({ dataDir, databaseUrl: otherDatabase, eventStoreUrl: null });
  expect(readFileSync(idFile, 'utf8')).not.toBe(id);
}, 240_000);

it('does not load the gRPC client for a log in PostgreSQL', async () => {
  const server = await startServer({ eventStoreUrl: null, env: { NODE_DEBUG: 'module' } });
  expect([server.logs().includes('node_modules/pg/'), server.logs().includes('@grpc')]).toEqual([true, false]);
});
