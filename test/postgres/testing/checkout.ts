import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathOf, temporaryFolder } from './processes.js';

const { scripts, bin } = JSON.parse(readFileSync(pathOf('../../../package.json'), 'utf8'));

const NEST = `#!/bin/sh
rm -rf dist && mkdir dist && cp -R apps libs dist && echo built >> builds`;

const CLI = `#!/usr/bin/env node
if (process.argv.includes('--wait')) {
  setInterval(() => {}, 1000);
  process.on('SIGTERM', () => process.exit(7));
}
console.log(JSON.stringify(process.argv.slice(2)));`;

const SEARCH = `import { existsSync } from 'node:fs';
export const installPrefix = () => process.cwd() + '/prefix';
export const findBinaries = () => (existsSync(installPrefix()) ? installPrefix() : undefined);
export const requireBinaries = () => { throw new Error('Install PostgreSQL, or set DATABASE_URL.'); };`;

/** A fresh clone in miniature: the real scripts and the real npm, with stand-ins for the compiler and the sources. */
export function freshCheckout() {
  const dir = join(temporaryFolder(), 'my checkout');
  const write = (path: string, text: string, mode = 0o644) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode });
  };
  const env = {
    PATH: process.env.PATH,
    HOME: temporaryFolder(),
    DATABASE_URL: 'postgresql://unused',
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  const run = (command: string, args: string[], extraEnv = {}) =>
    spawnSync(command, args, { cwd: dir, env: { ...env, ...extraEnv }, encoding: 'utf8' });
  const lockPackages = (...names: string[]) => {
    for (const name of names)
      write(`${name}/package.json`, JSON.stringify({ name, version: '1.0.0', bin: { [name]: 'run' } }));
    const devDependencies = Object.fromEntries(names.map((name) => [name, `file:${name}`]));
    write('package.json', JSON.stringify({ name: 'runledger', type: 'module', bin, scripts, devDependencies }));
    run('npm', ['install', '--package-lock-only', '--no-audit']);
  };

  cpSync(pathOf('../../../scripts'), join(dir, 'scripts'), { recursive: true });
  write('nest/run', NEST, 0o755);
  write('vite/run', '#!/bin/sh', 0o755);
  write('apps/cli/src/main.js', CLI);
  write('libs/postgres/src/embedded/binaries.js', SEARCH);
  lockPackages('nest', 'vite');
  return {
    dir,
    env,
    write,
    run,
    lockPackages,
    builds: () => readFileSync(join(dir, 'builds'), 'utf8').split('\n').length - 1,
  };
}
