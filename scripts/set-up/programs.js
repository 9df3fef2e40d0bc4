import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { run } from './checkout.js';

export const findOnPath = (command) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((dir) => join(dir, command))
    .find(existsSync);

export const mayUseApt = () => process.getuid() === 0 && findOnPath('apt-get') !== undefined;

export function installWithApt(...packages) {
  const env = { DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], env);
  run('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', ...packages], env);
}
