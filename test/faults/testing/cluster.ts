import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { afterTest, childrenOf, isRoot, killTogether, pathOf, postmasterOf } from '../../postgres/testing/processes.js';
import { eventually } from '../../support/api.js';
import { temporaryFolder } from '../../support/server.js';

/** Root on Linux can give the cluster a disk of its own, in a mount namespace that ends with it. */
export const hasOwnDisk = isRoot && spawnSync('unshare', ['--mount', 'true']).status === 0;

const diskSize = '8g';

export function killPostgres(dataDir: string) {
  const postmaster = postmasterOf(dataDir);
  killTogether([postmaster, ...childrenOf(postmaster)]);
}

/** A PostgreSQL that a test may break, and that comes back by itself. */
export async function startCluster() {
  const folder = temporaryFolder();
  const register = pathOf('../../support/typescript/register.js');
  const node = [process.execPath, '--import', register, pathOf('../../faults/testing/cluster-host.ts'), folder];
  const mount = `mount -t tmpfs -o size=${diskSize},mode=700 tmpfs "$0" && exec "$@"`;
  const [command, ...args] = hasOwnDisk ? ['unshare', '--mount', 'sh', '-c', mount, folder, ...node] : node;
  const host = spawn(command, args, { detached: true, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(host, 'exit');
  afterTest(() => (host.stdin.end(), exited));
  await once(host.stdout, 'data');

  const dataDir = hasOwnDisk ? `/proc/${host.pid}/root${folder}` : folder;
  const resize = (size: string | number) =>
    execFileSync('nsenter', ['-t', `${host.pid}`, '--mount', 'mount', '-o', `remount,size=${size}`, folder], {
      stdio: 'pipe',
    });
  return {
    socket: join(dataDir, 'postgres/.s.PGSQL.5432'),
    kill: () => killPostgres(dataDir),
    /** A fast shutdown, which ends every session with an error. */
    restart: () => process.kill(postmasterOf(dataDir), 'SIGINT'),
    fillDisk: () =>
      eventually(() => {
        const { blocks, bfree, bsize } = statfsSync(dataDir);
        resize((blocks - bfree) * bsize + 256 * 1024);
      }),
    freeDisk: () => resize(diskSize),
  };
}
