import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { SetupError } from '../setup-error.js';
import { OLDEST_MAJOR_VERSION } from '../version.js';
import { type Account, serviceAccount } from './account.js';

const PROBE_TIMEOUT_MS = 30_000;
const DEBIAN_FOLDER = '/usr/lib/postgresql';

// Where Debian, Red Hat, Alpine and Homebrew keep versions that are not on PATH.
const VERSIONED_FOLDERS: readonly (readonly [parent: string, name: RegExp, bin: string])[] = [
  [DEBIAN_FOLDER, /^\d+$/, 'bin'],
  ['/usr', /^pgsql-\d+$/, 'bin'],
  ['/usr/libexec', /^postgresql\d+$/, '.'],
  ['/opt/homebrew/opt', /^postgresql(@\d+)?$/, 'bin'],
  ['/usr/local/opt', /^postgresql(@\d+)?$/, 'bin'],
];

/** Where set-up puts conda-forge's build. Root's is outside its home, which PostgreSQL's user may not enter. */
export function installPrefix(): string {
  return process.getuid?.() === 0 ? '/opt/runledger/postgres' : join(homedir(), '.local/share/runledger/postgres');
}

/** The folder of `postgres` and `initdb`, of version `major` if one is given, that `account` is able to run. */
export function findBinaries(major?: number, account: Account = serviceAccount()): string | undefined {
  for (const folder of candidateFolders().filter(hasServer)) {
    const binDir = dirname(realpathSync(join(folder, 'postgres')));
    const found = existsSync(join(binDir, 'initdb')) ? majorVersionOf(binDir, account) : 0;
    if (major === undefined ? found >= OLDEST_MAJOR_VERSION : found === major) return binDir;
  }
  return undefined;
}

export function requireBinaries(major?: number, account?: Account): string {
  const binDir = findBinaries(major, account);
  if (binDir === undefined) throw missingBinaries(major);
  return binDir;
}

function missingBinaries(major?: number): SetupError {
  const wanted =
    major === undefined
      ? `PostgreSQL ${OLDEST_MAJOR_VERSION} or later`
      : `PostgreSQL ${major}, which made the cluster in the data folder,`;
  const setting = process.env.RUNLEDGER_POSTGRES_BIN;
  const remedy = setting
    ? `was not found in ${setting}, or cannot be run from there. Correct or unset RUNLEDGER_POSTGRES_BIN.`
    : `was not found. Install it with:\n\n  ${installCommand(major)}\n`;
  return new SetupError(`${wanted} ${remedy}\nTo use a server that you already have, set DATABASE_URL.`);
}

function installCommand(major?: number): string {
  if (process.platform === 'darwin') return `brew install postgresql@${major ?? 17}`;
  // If Debian's server is installed and was not chosen, it is too old.
  const hasDebianServer = candidateFolders().some((dir) => dir.startsWith(DEBIAN_FOLDER) && hasServer(dir));
  const aptWouldHelp = existsSync('/etc/debian_version') && !hasDebianServer;
  if (major === undefined && aptWouldHelp) return 'sudo apt-get install postgresql';
  const version = major === undefined ? '' : `=${major}`;
  return `micromamba create -p "${installPrefix()}" -c conda-forge postgresql${version}`;
}

function hasServer(dir: string): boolean {
  return existsSync(join(dir, 'postgres'));
}

function candidateFolders(): string[] {
  const { RUNLEDGER_POSTGRES_BIN: setting, PATH: path = '' } = process.env;
  if (setting) return [setting];
  const versioned = VERSIONED_FOLDERS.filter(([parent]) => existsSync(parent)).flatMap(([parent, name, bin]) =>
    readdirSync(parent)
      .filter((entry) => name.test(entry))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((entry) => join(parent, entry, bin)),
  );
  return [...path.split(delimiter).filter(Boolean), ...versioned, join(installPrefix(), 'bin')];
}

/** Zero when the program cannot be run. */
function majorVersionOf(binDir: string, account: Account): number {
  const options = { ...account, cwd: '/', env: {}, encoding: 'utf8', timeout: PROBE_TIMEOUT_MS } as const;
  const { status, stdout } = spawnSync(join(binDir, 'postgres'), ['--version'], options);
  return status === 0 ? Number(/\(PostgreSQL\) (\d+)/.exec(stdout)?.[1] ?? 0) : 0;
}
