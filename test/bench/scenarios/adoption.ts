import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Runledger } from '@runledger/client';
import { cli, Machine, until } from '../../controller/testing/machine.js';

const restarts = 9;

/** From spawning a new controller until the ledger has given it every live runner of the one that was killed. */
export async function run({ databaseUrl }: { databaseUrl: string; scale: number }) {
  const dataDir = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
  const env = { DATABASE_URL: databaseUrl, XDG_STATE_HOME: dataDir };
  const args = [cli, 'serve', '--json', '--port', '0', '--data', dataDir];
  const api = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(api, 'exit');
  try {
    const [line] = await Promise.race([once(createInterface(api.stdout), 'line'), exited]);
    const server = { url: JSON.parse(line).url, token: readFileSync(join(dataDir, 'admin.token'), 'utf8').trim() };
    return [...(await measure(server, 1)), ...(await measure(server, 8))];
  } finally {
    api.kill();
    await exited;
    rmSync(dataDir, { recursive: true, force: true });
  }
}

async function measure(server: { url: string; token: string }, runners: number) {
  const ledger = new Runledger(server);
  const machine = new Machine(server);
  const flags = ['--claude', '--concurrency', String(runners)];
  try {
    let controller = machine.work(flags);
    for (let count = 0; count < runners; count++)
      await ledger.createTask({ title: 'do: say Working; sleep 3600000', assignee: machine.agent });
    await until('the agents to start', () => machine.lines('said').length === runners);

    const takenMs = [];
    while (takenMs.length < restarts) {
      await controller.end('SIGKILL');
      const spawnedAt = Date.now();
      controller = machine.work(flags);
      const adopted = () => controller.notices.filter(({ event }) => event === 'run_adopted');
      await until('adoption', () => adopted().length === runners);
      takenMs.push(Date.parse(adopted()[runners - 1].at) - spawnedAt);
    }
    takenMs.sort((a, b) => a - b);
    const name = `adoption of ${runners} after SIGKILL, start-up included`;
    return [
      { name: `${name}: median`, value: takenMs[restarts >> 1], unit: 'ms' },
      { name: `${name}: slowest`, value: takenMs[restarts - 1], unit: 'ms' },
    ];
  } finally {
    await machine.remove();
  }
}
