import { Machine, until } from '../../controller/testing/machine.js';
import { median, type Setting } from '../scenario.js';
import { serve, type Server } from '../server.js';

const restarts = 9;

/** From spawning a new controller until the ledger has given it every live runner of the one that was killed. */
export async function run({ databaseUrl }: Setting) {
  const server = await serve(databaseUrl);
  try {
    return [...(await measure(server, 1)), ...(await measure(server, 8))];
  } finally {
    await server.stop();
  }
}

async function measure(server: Server, runners: number) {
  const machine = new Machine(server);
  const flags = ['--claude', '--concurrency', String(runners)];
  try {
    let controller = machine.work(flags);
    for (let count = 0; count < runners; count++)
      await server.ledger.createTask({ title: 'do: say Working; sleep 3600000', assignee: machine.agent });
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
    const name = `adoption of ${runners} after SIGKILL, start-up included`;
    return [
      { name: `${name}: median`, value: median(takenMs), unit: 'ms' },
      { name: `${name}: slowest`, value: Math.max(...takenMs), unit: 'ms' },
    ];
  } finally {
    await machine.remove();
  }
}
