import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  chownSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { requireBinaries } from '../../libs/postgres/src/embedded/binaries.js';
import {
  afterTest,
  isShutDown,
  itAsRoot,
  itOnLinux,
  postmasterOf,
  refusalOf,
  startHost,
  temporaryFolder,
} from './testing/processes.js';

const modeOf = (path) => statSync(path).mode & 0o777;
const ANOTHER_UID = 54_321;
const NOBODY = 65_534;

function fakeBinaries(version: string, initdb = '') {
  const dir = temporaryFolder();
  chmodSync(dir, 0o755);
  writeFileSync(join(dir, 'postgres'), `#!/bin/sh\necho 'postgres (PostgreSQL) ${version}'`, { mode: 0o755 });
  writeFileSync(join(dir, 'initdb'), `#!/bin/sh\n${initdb}`, { mode: 0o755 });
  return dir;
}

describe('the embedded cluster', () => {
  it('is durable and off the network, whatever its configuration file and the environment say', async () => {
    const dataDir = temporaryFolder();
    const first = await startHost(dataDir);
    await first.query('CREATE TABLE kept AS SELECT 1 AS n');
    expect(await first.stop()).toEqual([0, null]);
    expect(isShutDown(dataDir)).toBe(true);

    const unsafe = "fsync = off\nsynchronous_commit = off\nfull_page_writes = off\nlisten_addresses = 'localhost'\n";
    appendFileSync(join(dataDir, 'postgres/postgresql.conf'), unsafe);
    const env = { PGPORT: '1', PGUSER: 'x', PGDATABASE: 'x', PGDATA: '/x', PGSSLMODE: 'require', PGOPTIONS: '-c x=y' };
    const second = await startHost(dataDir, { env });

    const expected = {
      fsync: 'on',
      synchronous_commit: 'on',
      full_page_writes: 'on',
      data_checksums: 'on',
      listen_addresses: '',
      server_encoding: 'UTF8',
      max_wal_size: '2GB',
    };
    const settings = 'SELECT json_object_agg(name, current_setting(name)) AS settings FROM unnest($1::text[]) name';
    expect(await second.query(settings, [Object.keys(expected)])).toEqual([{ settings: expected }]);
    expect(await second.query('TABLE kept')).toEqual([{ n: 1 }]);
  });

  it('keeps statements, parameters and rows out of its log', async () => {
    const dataDir = temporaryFolder();
    const host = await startHost(dataDir);
    await host.query("CREATE TABLE words (word text PRIMARY KEY); INSERT INTO words VALUES ('hunter2')");
    await expect(host.query('INSERT INTO words VALUES ($1)', ['hunter2'])).rejects.toThrow('duplicate key');
    await expect(host.query('SELECT $1::integer', ['hunter2'])).rejects.toThrow('hunter2');
    await expect(host.query("SELECT 'hunter2', pg_terminate_backend(pg_backend_pid())")).rejects.toThrow('terminating');
    await host.stop();

    const log = readFileSync(join(dataDir, 'postgres.log'), 'utf8');
    expect(log).toContain('ready to accept connections');
    expect(log).not.toContain('hunter2');
    expect(modeOf(join(dataDir, 'postgres.log'))).toBe(0o600);
  });

  it('refuses a second start, also through a link, and leaves the first alone', async () => {
    const dataDir = temporaryFolder();
    const link = join(temporaryFolder(), 'link');
    symlinkSync(dataDir, link);
    const first = await startHost(dataDir);
    const postmaster = postmasterOf(dataDir);

    expect(await refusalOf(link)).toBe(
      `Another Runledger is already using ${link}. Stop it, or choose another data folder.`,
    );
    expect(await first.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
    expect(postmasterOf(dataDir)).toBe(postmaster);
  });

  it('serves through Ctrl-C until its owner has drained', async () => {
    const dataDir = temporaryFolder();
    const host = await startHost(dataDir);
    process.kill(-host.pid, 'SIGINT');

    expect(await host.next()).toEqual({ drained: [{ same: true }] });
    expect(await host.exited).toEqual([0, null]);
    expect(isShutDown(dataDir)).toBe(true);
  });

  it('refuses a cluster that someone started by hand, and leaves it running', async () => {
    const dataDir = temporaryFolder();
    const sockets = temporaryFolder();
    const cluster = join(dataDir, 'postgres');
    await (await startHost(dataDir)).stop();
    const { uid, gid } = statSync(cluster);
    for (const dir of [dataDir, sockets]) chownSync(dir, uid, gid);
    const pgCtl = (...args) =>
      spawnSync(join(requireBinaries(), 'pg_ctl'), ['-D', cluster, ...args], { uid, gid, cwd: '/', stdio: 'ignore' })
        .status;
    expect(pgCtl('start', '-o', `-h '' -k ${sockets}`)).toBe(0);
    afterTest(() => pgCtl('stop'));

    expect(await refusalOf(dataDir)).toBe(
      `A PostgreSQL that Runledger did not start (pid ${postmasterOf(dataDir)}) is using ${cluster}. Stop it first.`,
    );
    expect(pgCtl('status')).toBe(0);
  });
});

describe('the data folder', () => {
  const awkward = `it's a "folder", $HOME; \\ é`;

  itOnLinux('may have a long path with spaces and quotes', async () => {
    const host = await startHost(join(temporaryFolder(), awkward, 'x'.repeat(150)));
    expect(await host.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
  });

  itAsRoot('may belong to an ordinary user', async () => {
    const home = temporaryFolder();
    chownSync(home, NOBODY, NOBODY);
    const dataDir = join(home, awkward, 'x'.repeat(150));
    await startHost(dataDir, { uid: String(NOBODY) });
    expect(statSync(`/proc/${postmasterOf(dataDir)}`).uid).toBe(NOBODY);
  });

  itAsRoot("may be inside root's private home, which stays private", async () => {
    const home = temporaryFolder();
    const dataDir = join(home, 'checkout/.runledger');
    const host = await startHost(dataDir);

    expect(await host.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
    expect([home, dataDir].map((dir) => [modeOf(dir), statSync(dir).uid])).toEqual([
      [0o700, 0],
      [0o700, 0],
    ]);
  });

  itAsRoot('needs no postgres user, and then shares an id with no other service', async () => {
    const bin = temporaryFolder();
    writeFileSync(join(bin, 'id'), '#!/bin/sh\nexit 1', { mode: 0o755 });
    const dataDir = temporaryFolder();
    const host = await startHost(dataDir, { env: { PATH: `${bin}:${process.env.PATH}` } });

    expect(await host.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
    expect(statSync(`/proc/${postmasterOf(dataDir)}`).uid).toBe(65_521);
  });

  itAsRoot('may be a copy that root made', async () => {
    const [original, copy] = [temporaryFolder(), temporaryFolder()];
    const first = await startHost(original);
    await first.query('CREATE TABLE kept AS SELECT 1 AS n');
    await first.stop();
    spawnSync('cp', ['-R', join(original, 'postgres'), copy]);

    expect(await (await startHost(copy)).query('TABLE kept')).toEqual([{ n: 1 }]);
  });

  itAsRoot('keeps other users out even when it is itself open to them', async () => {
    const dataDir = temporaryFolder();
    chmodSync(dataDir, 0o755);
    const { config } = await startHost(dataDir);
    const psql = (uid) =>
      spawnSync(
        join(requireBinaries(), 'psql'),
        ['-h', config.host, '-U', config.user, '-Atc', 'SELECT 1', config.database],
        {
          uid,
          gid: uid,
          cwd: '/',
          env: {},
          encoding: 'utf8',
        },
      );

    expect(psql(0).stdout).toBe('1\n');
    expect(psql(ANOTHER_UID).stderr).toContain('Permission denied');
  });

  it('is refused when it is a file', async () => {
    const file = join(temporaryFolder(), 'file');
    writeFileSync(file, '');
    expect(await refusalOf(file)).toMatch(/^Cannot use .*file as the data folder/);
  });

  it('is refused when its postgres folder holds something else', async () => {
    const dataDir = temporaryFolder();
    mkdirSync(join(dataDir, 'postgres'));
    const owner = statSync(join(dataDir, 'postgres')).uid;

    expect(await refusalOf(dataDir)).toMatch(/postgres is not a PostgreSQL cluster/);
    expect(statSync(join(dataDir, 'postgres')).uid).toBe(owner);
  });
});

describe("PostgreSQL's programs", () => {
  it('must be version 15 or later', async () => {
    const bin = fakeBinaries('14.9');
    expect(await refusalOf(temporaryFolder(), { env: { RUNLEDGER_POSTGRES_BIN: bin } })).toBe(
      `PostgreSQL 15 or later was not found in ${bin}, or cannot be run from there. Correct or unset ` +
        'RUNLEDGER_POSTGRES_BIN.\nTo use a server that you already have, set DATABASE_URL.',
    );
  });

  it("are those of the cluster's version, even when others come first on PATH", async () => {
    const dataDir = temporaryFolder();
    await (await startHost(dataDir)).stop();
    const host = await startHost(dataDir, { env: { PATH: `${fakeBinaries('99.0')}:${process.env.PATH}` } });
    expect(await host.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
  });

  it("are named, with a command, when the cluster's version is missing", async () => {
    const dataDir = temporaryFolder();
    mkdirSync(join(dataDir, 'postgres'));
    writeFileSync(join(dataDir, 'postgres/PG_VERSION'), '98\n');
    expect(await refusalOf(dataDir, { env: { RUNLEDGER_POSTGRES_BIN: '' } })).toMatch(
      /^PostgreSQL 98, which made the cluster .*\n\n {2}.*postgresql[=@]98\n\n.*DATABASE_URL/,
    );
  });

  it('have their complaint passed on', async () => {
    const env = { RUNLEDGER_POSTGRES_BIN: fakeBinaries('15.0', 'echo "initdb: disk full" >&2; exit 1') };
    expect(await refusalOf(temporaryFolder(), { env })).toMatch(/could not create a cluster.*\ninitdb: disk full$/);
  });

  it('are not trusted when the server that answers is not the process that was started', async () => {
    const dataDir = temporaryFolder();
    await (await startHost(dataDir)).stop();
    const bin = fakeBinaries('');
    const wrapper = `trap 'kill -INT $!; wait; exit' INT\n'${requireBinaries()}/postgres' "$@" &\nwait`;
    writeFileSync(join(bin, 'postgres'), `#!/bin/sh\n${wrapper}`);

    expect(await refusalOf(dataDir, { env: { RUNLEDGER_POSTGRES_BIN: bin } })).toMatch(
      /is not the one Runledger started/,
    );
  });
});
