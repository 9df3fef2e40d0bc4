import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Runledger } from '@runledger/client';

export const bin = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

export type Server = Awaited<ReturnType<typeof serve>>;

/** The built `runledger serve`, with every default. BENCH_PROFILE names a folder for its CPU profile. */
export async function serve(databaseUrl: string) {
  const dataDir = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
  const profile = process.env.BENCH_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${process.env.BENCH_PROFILE}`] : [];
  const env = { PATH: process.env.PATH, XDG_STATE_HOME: dataDir };
  const child = spawn(process.execPath, [...profile, bin, 'serve', '--json', '--data', dataDir, '--port', '0'], {
    env: { ...env, DATABASE_URL: databaseUrl },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
  const { url } = JSON.parse(line);
  if (!url) throw new Error(`The server did not start: ${line}`);
  const token = readFileSync(join(dataDir, 'admin.token'), 'utf8').trim();
  const megabytes = (field: string) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;

  return {
    url,
    token,
    ledger: new Runledger({ url, token }),
    /** Runs a command of the CLI against it. */
    cli: (...args: string[]) =>
      promisify(execFile)(process.execPath, [bin, ...args, '--data', dataDir], { env, maxBuffer: 2 ** 29 }),
    memoryMb: () => megabytes('VmRSS'),
    peakMemoryMb: () => megabytes('VmHWM'),
    async stop() {
      child.kill('SIGTERM');
      await exited;
      rmSync(dataDir, { recursive: true });
    },
  };
}
