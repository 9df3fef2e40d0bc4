import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import {
  childrenOf,
  eventually,
  isShutDown,
  itOnLinux,
  killTogether,
  launch,
  launchHost,
  pidFileOf,
  postmasterOf,
  refusalOf,
  startHost,
  temporaryFolder,
} from './testing/processes.js';

async function clusterWithRow() {
  const dataDir = temporaryFolder();
  const host = await startHost(dataDir);
  await host.query('CREATE TABLE kept AS SELECT 1 AS n');
  return { dataDir, host, postmaster: postmasterOf(dataDir) };
}

const everything = ({ host, postmaster }) => [host.pid, ...childrenOf(host.pid), ...childrenOf(postmaster)];
const watchdogOf = ({ host, postmaster }) => childrenOf(host.pid).filter((pid) => pid !== postmaster);

describe('after kill -9', () => {
  itOnLinux.each([
    ['Node', ({ host }) => [host.pid]],
    ['Node and the watchdog', (cluster) => [cluster.host.pid, ...watchdogOf(cluster)]],
    ['Node and the postmaster', ({ host, postmaster }) => [host.pid, postmaster]],
    ['everything', everything],
  ])('of %s, an immediate start has every commit', async (_, victims) => {
    const cluster = await clusterWithRow();
    killTogether(victims(cluster));

    const next = await startHost(cluster.dataDir);
    expect(await next.query('TABLE kept')).toEqual([{ n: 1 }]);
    expect(childrenOf(next.pid)).toContain(postmasterOf(cluster.dataDir));
  });

  it('of Node, PostgreSQL shuts down by itself', async () => {
    const { dataDir, host } = await clusterWithRow();
    await host.stop('SIGKILL');
    expect(await eventually(() => isShutDown(dataDir))).toBe(true);
  });

  itOnLinux('a pid file that is empty, or whose pid was reused, is no obstacle and harms no one', async () => {
    const { dataDir, host: first } = await clusterWithRow();
    const neighbour = await clusterWithRow();
    const bystander = launch('sleep', ['600'], { uid: statSync(pidFileOf(dataDir)).uid });
    let host = first;

    for (const pid of [bystander.pid, neighbour.postmaster, undefined]) {
      killTogether(everything({ host, postmaster: postmasterOf(dataDir) }));
      for (const file of [pidFileOf(dataDir), join(dataDir, 'postgres/.s.PGSQL.5432.lock')]) {
        writeFileSync(file, pid ? readFileSync(file, 'utf8').replace(/^\d+/, String(pid)) : '');
      }
      host = await startHost(dataDir);
      expect(await host.query('TABLE kept')).toEqual([{ n: 1 }]);
    }
    expect(bystander.child.signalCode).toBe(null);
    expect(postmasterOf(neighbour.dataDir)).toBe(neighbour.postmaster);
  });

  itOnLinux.each([
    ['Node', (host) => [host.pid]],
    ['Node and initdb', (host) => [host.pid, ...childrenOf(host.pid)]],
  ])('of %s during the first start, the next one works', async (_, victims) => {
    const dataDir = temporaryFolder();
    const host = launchHost(dataDir);
    await eventually(() => existsSync(join(dataDir, 'postgres.new/global/pg_control')));
    killTogether(victims(host));

    expect(await (await startHost(dataDir)).query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
    expect(readdirSync(dataDir)).toEqual(['postgres', 'postgres.log']);
  });
});

describe('when PostgreSQL dies under a living owner', () => {
  itOnLinux('it comes back at the same address, and the folder stays locked', async () => {
    const { dataDir, host } = await clusterWithRow();
    for (const victims of [(pid) => [pid], (pid) => [pid, ...childrenOf(pid)]]) {
      const postmaster = postmasterOf(dataDir);
      killTogether(victims(postmaster));
      await eventually(() => postmasterOf(dataDir) !== postmaster);
      expect(await eventually(() => host.query('TABLE kept'))).toEqual([{ n: 1 }]);
    }
    expect(await refusalOf(dataDir)).toMatch(/^Another Runledger/);
    expect(await host.stop()).toEqual([0, null]);
    expect(isShutDown(dataDir)).toBe(true);
  });

  it('and cannot come back, the owner is told, and the next start says why', async () => {
    const { dataDir, host, postmaster } = await clusterWithRow();
    appendFileSync(join(dataDir, 'postgres/postgresql.conf'), 'no_such_setting = 1\n');
    process.kill(postmaster, 'SIGKILL');

    expect(await host.next()).toEqual({ exited: true });
    await host.exited;
    expect(await refusalOf(dataDir)).toMatch(/^PostgreSQL did not start.*\n.*no_such_setting/);
  });

  it('stopping during the restart leaves nothing running', async () => {
    const { dataDir, host, postmaster } = await clusterWithRow();
    process.kill(postmaster, 'SIGKILL');
    await eventually(() => postmasterOf(dataDir) !== postmaster);

    expect(await host.stop()).toEqual([0, null]);
    expect(isShutDown(dataDir)).toBe(true);
  });
});
