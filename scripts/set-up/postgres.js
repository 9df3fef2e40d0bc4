import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fail, run } from './checkout.js';
import { findOnPath, installWithApt, mayUseApt } from './programs.js';

const NO_SYSTEM_CLUSTER_FILE = '/etc/postgresql-common/createcluster.d/runledger.conf';

// The product's own search, which exists only after the build.
const loadSearch = () => import('../../dist/libs/postgres/src/embedded/binaries.js');

export async function postgresIsInstalled() {
  return (await loadSearch()).findBinaries() !== undefined;
}

export async function installPostgres() {
  const { installPrefix, requireBinaries } = await loadSearch();
  // PostgreSQL may run as another user, who must be able to read what is installed.
  process.umask(0o022);
  for (const install of installers(installPrefix())) {
    install();
    if (await postgresIsInstalled()) return;
  }
  try {
    requireBinaries();
  } catch (error) {
    fail(error.message);
  }
}

function installers(prefix) {
  // Only that folder is searched, so installing elsewhere would not help.
  if (process.env.RUNLEDGER_POSTGRES_BIN) return [];
  const conda = ['micromamba', 'mamba', 'conda'].find(findOnPath);
  return [...(conda ? [() => installFromCondaForge(conda, prefix)] : []), ...(mayUseApt() ? [installFromDebian] : [])];
}

function installFromCondaForge(conda, prefix) {
  console.error(`Installing PostgreSQL from conda-forge into ${prefix}...`);
  // What is there is the remains of an interrupted install, which conda would refuse to replace.
  rmSync(prefix, { recursive: true, force: true });
  const source = ['--override-channels', '--channel', 'conda-forge'];
  run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...source, 'postgresql>=15']);
}

function installFromDebian() {
  console.error('Installing PostgreSQL with apt-get...');
  // Only the programs are wanted. Left alone, the package also starts a server of its own on a TCP port.
  mkdirSync(dirname(NO_SYSTEM_CLUSTER_FILE), { recursive: true });
  writeFileSync(NO_SYSTEM_CLUSTER_FILE, 'create_main_cluster = false\n');
  installWithApt('postgresql');
  rmSync(NO_SYSTEM_CLUSTER_FILE);
}
