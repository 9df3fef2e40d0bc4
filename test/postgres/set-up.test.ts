import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { freshCheckout } from './testing/checkout.js';
import { itOnLinux, launch } from './testing/processes.js';

const INSTALLING = 'Installing dependencies...';
const BUILDING = 'Building...';
const stepsOf = ({ stderr }) => stderr.split('\n').filter((line) => line.endsWith('...'));

describe('npm start', () => {
  it('installs and builds in a fresh clone, even for production, and then never again', () => {
    const { run, builds } = freshCheckout();
    const first = run('npm', ['start', '--silent', '--', '--data', 'a b'], { NODE_ENV: 'production' });
    expect([first.status, first.stdout, stepsOf(first)]).toEqual([
      0,
      '["serve","--data","a b"]\n',
      [INSTALLING, BUILDING],
    ]);

    expect(run('npm', ['start', '--silent']).stderr).toBe('');
    expect(run('dist/apps/cli/src/main.js', ['tasks']).stdout).toBe('["tasks"]\n');
    expect(run('npx', ['runledger', 'tasks']).stdout).toBe('["tasks"]\n');
    expect(builds()).toBe(1);
  });

  it('redoes just what a change calls for', () => {
    const { dir, run, write, lockPackages } = freshCheckout();
    const steps = () => stepsOf(run(process.execPath, ['scripts/start.js']));
    steps();

    write('libs/new.ts', 'source');
    expect(steps()).toEqual([BUILDING]);
    write('libs/new.test.ts', 'test');
    expect(steps()).toEqual([]);
    rmSync(join(dir, 'libs/new.ts'));
    expect(steps()).toEqual([BUILDING]);
    write('extra/run', '');
    lockPackages('nest', 'vite', 'extra');
    expect(steps()).toEqual([INSTALLING, BUILDING]);
  });

  it('runs nothing when the build fails', () => {
    const { run, write } = freshCheckout();
    write('nest/run', '#!/bin/sh\nexit 1');
    const { status, stdout } = run('npm', ['start', '--silent']);
    expect([status, stdout]).toEqual([1, '']);
  });

  itOnLinux('sets up once for two commands at a time, and passes on signals and exit status', async () => {
    const { dir, env, builds } = freshCheckout();
    const options = { cwd: dir, env, stdio: ['ignore', 'pipe', 'ignore'] };
    const servers = [1, 2].map(() => launch('npm', ['start', '--silent', '--', '--wait'], options));
    await Promise.all(servers.map((server) => server.next()));

    expect(await Promise.all(servers.map((server) => server.stop()))).toEqual([
      [7, null],
      [7, null],
    ]);
    expect(builds()).toBe(1);
  });

  it('installs PostgreSQL from conda-forge when it needs one and can, and otherwise says what to do', () => {
    const { dir, run, write } = freshCheckout();
    run('npm', ['run', 'build']);
    const start = (env = {}) =>
      run(process.execPath, ['scripts/start.js'], { PATH: join(dir, 'path'), DATABASE_URL: '', ...env });
    expect(start()).toMatchObject({ status: 1, stdout: '', stderr: 'Install PostgreSQL, or set DATABASE_URL.\n' });

    write('path/conda', '#!/bin/sh\necho "$@"; : > "$5"', 0o755);
    expect(start({ DATABASE_URL: 'postgresql://unused' })).toMatchObject({ status: 0, stderr: '' });
    expect(start()).toMatchObject({
      status: 0,
      stderr:
        `Installing PostgreSQL from conda-forge into ${dir}/prefix...\n` +
        `create --yes --quiet --prefix ${dir}/prefix --override-channels --channel conda-forge postgresql>=15\n`,
    });
    expect(start()).toMatchObject({ status: 0, stderr: '' });
  });
});
