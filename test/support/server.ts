import { spawn, type ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';
import { createDatabase } from './postgres.js';

export const bin = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

const children = new Set<ChildProcess>();
const folders: string[] = [];

afterAll(async () => {
  await Promise.all([...children].map((child) => end(child, 'SIGTERM')));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A folder that is removed when the test file ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'runledger-'));
  folders.push(folder);
  return folder;
}

async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (children.has(child)) {
    child.kill(signal);
    await once(child, 'exit');
  }
  return child.exitCode;
}

export interface ServerOptions {
  /** A new database by default. Null selects the embedded PostgreSQL. */
  databaseUrl?: string | null;
  /** EVENTSTORE_URL by default. Null keeps the log in PostgreSQL, for a test of that store alone. */
  eventStoreUrl?: string | null;
  dataDir?: string;
  port?: number;
  /** A partial policy for a new log. */
  policy?: object;
  args?: string[];
  env?: Record<string, string>;
}

/** Each database has a prefix of its own, so tests share one EventStoreDB, and a restart finds its log again. */
export function eventStoreOf(database: string, url: string | null = process.env.EVENTSTORE_URL ?? null) {
  // A proxy in front of the database changes the port, and not the log.
  const name = URL.canParse(database) ? new URL(database).pathname : database;
  return url ? { url, prefix: `test_${createHash('sha256').update(name).digest('hex').slice(0, 16)}` } : undefined;
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** Runs the built `runledger serve` as a real process, until the test file ends. */
export async function startServer(options: ServerOptions = {}) {
  const { dataDir = temporaryFolder(), port = 0, policy } = options;
  const databaseUrl = options.databaseUrl === undefined ? await createDatabase() : options.databaseUrl;
  const args = [bin, 'serve', '--json', '--data', dataDir, '--port', String(port), ...(options.args ?? [])];
  if (policy) {
    const file = join(temporaryFolder(), 'policy.json');
    writeFileSync(file, JSON.stringify(policy));
    args.push('--rules', file);
  }
  const eventStore = eventStoreOf(databaseUrl ?? dataDir, options.eventStoreUrl);
  const env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    XDG_STATE_HOME: temporaryFolder(),
    DATABASE_URL: databaseUrl ?? undefined,
    EVENTSTORE_URL: eventStore?.url,
    EVENTSTORE_PREFIX: eventStore?.prefix,
    RUNLEDGER_POSTGRES_BIN: process.env.RUNLEDGER_POSTGRES_BIN,
    ...options.env,
  };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  children.add(child);
  child.once('exit', () => children.delete(child));
  let logs = '';
  child.stderr.on('data', (chunk) => (logs += chunk));

  const url: string = await new Promise((resolve, reject) => {
    let output = '';
    createInterface(child.stdout).on('line', (line) => {
      output += line;
      if (line.startsWith('{"url"')) resolve(JSON.parse(line).url);
    });
    child.once('close', (code) => reject(new Error(`serve exited with ${code}: ${output}${logs}`)));
  });
  return {
    url,
    port: Number(new URL(url).port),
    token: readFileSync(join(dataDir, 'admin.token'), 'utf8').trim(),
    dataDir,
    databaseUrl,
    /** With a pool, what `openLog` needs to open this server's log. */
    eventStore,
    pid: child.pid as number,
    logs: () => logs,
    /** Both resolve to the exit code. */
    stop: () => end(child, 'SIGTERM'),
    kill: () => end(child, 'SIGKILL'),
  };
}
