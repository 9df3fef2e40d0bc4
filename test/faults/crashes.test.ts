import { expect } from '@jest/globals';
import { itOnLinux } from '../postgres/testing/processes.js';
import { startServer } from '../support/server.js';
import { killPostgres } from './testing/cluster.js';
import { Writers } from './testing/writers.js';

itOnLinux(
  'keeps every acknowledged event, once, through kill -9 of the api, of its own PostgreSQL, and of both',
  async () => {
    const servers = [await startServer({ databaseUrl: null })];
    const { dataDir, token } = servers[0];
    const writers = new Writers(servers, token, { batch: 4, run: 1000 });

    for (const victims of [['api'], ['postgres'], ['postgres', 'api']]) {
      await writers.progress(1000);
      const { resends } = writers;
      if (victims.includes('postgres')) killPostgres(dataDir);
      if (victims.includes('api')) {
        await servers[0].kill();
        servers[0] = await startServer({ databaseUrl: null, dataDir });
      }
      await writers.until(() => writers.resends > resends);
    }
    await writers.progress(1000);
    await writers.finish();
    await writers.expectAllStored(servers[0]);
    expect(writers.written).toHaveLength(64);
  },
  240_000,
);
