import { expect, it } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { Runledger } from '@runledger/client';
import { Dice } from '../simulation/dice.js';
import { startServer } from '../support/server.js';
import { eventsOf, shortDelays } from './testing/journey.js';
import { Machine, until } from './testing/machine.js';

const taskCount = Number(process.env.RUNLEDGER_CHAOS_TASKS ?? 16);
const seed = Number(process.env.RUNLEDGER_CHAOS_SEED ?? 1);
const patienceMs = 200_000 + taskCount * 5000;

// The same scripts, for a command that only looks for the last action named.
const command = `while read -r line; do
  echo "$line" >> "$1/prompts"
  case $line in *"act "*) name=\${line##*act }; name=\${name%% *};; esac
done
echo "said-$name"; /bin/sleep 0.2; echo "said-$name" >> "$1/said"; echo "$name" >> "$1/effects"; /bin/sleep 0.2`;

/** The seed fixes the tasks, the messages and the order of the faults. Where each fault lands is up to the scheduler. */
async function setUp() {
  const dice = new Dice(seed);
  let server = await startServer({ policy: shortDelays });
  const { port, dataDir, databaseUrl } = server;
  const ledger = new Runledger({ ...server, retryMs: patienceMs });
  const crews = ['claude', 'command'].map((driver) => {
    const machine = new Machine(server);
    const program = driver === 'claude' ? ['--claude'] : ['--', machine.program('command', command), machine.folder];
    const start = () => machine.work(['--concurrency', '4', '--warm', '3', ...program]);
    return { machine, start, controller: start() };
  });
  type Crew = (typeof crews)[number];

  async function restart(crew: Crew, signal: NodeJS.Signals, meanwhile = () => {}) {
    await crew.controller.end(signal);
    meanwhile();
    crew.controller = crew.start();
    await crew.controller.told('ready');
  }
  function killRunner({ machine }: Crew, which: number) {
    const runners = machine.processes().filter(({ role }) => role === 'runner');
    if (runners.length > 0) machine.kill(runners[runners.length - 1 - (which % runners.length)]);
  }
  const faults = {
    runner: async (crew: Crew, which: number) => killRunner(crew, which),
    controller: (crew: Crew) => restart(crew, 'SIGKILL'),
    shutdown: (crew: Crew) => restart(crew, 'SIGTERM'),
    both: (crew: Crew, which: number) => restart(crew, 'SIGKILL', () => killRunner(crew, which)),
    async api() {
      await server.kill();
      server = await startServer({ port, dataDir, databaseUrl });
    },
  };
  await Promise.all(crews.map(({ controller }) => controller.told('ready')));
  return { dice, ledger, crews, faults };
}

type World = Awaited<ReturnType<typeof setUp>>;

function script(dice: Dice, name: string) {
  const ms = () => dice.pick([1, 100, 400, 900]);
  return `do: sleep ${ms()}; say said-${name}; sleep ${ms()}; act ${name} ${ms()}; sleep ${ms()}; finish ${name}`;
}

/** Each round adds tasks, and strikes once an agent has begun on something. */
async function storm({ dice, ledger, crews, faults }: World) {
  const tasks: string[] = [];
  const messages: string[] = [];
  const everyKind = Object.keys(faults) as (keyof typeof faults)[];
  for (let round = 0; tasks.length < taskCount; round++) {
    const crew = crews[Number(dice.chance(0.25))];
    const starts = () => crew.machine.notices.filter(({ event }) => event === 'run_started').length;
    const before = starts();
    for (const workspace of [undefined, dice.pick([undefined, undefined, 'north', 'south'])]) {
      const id = `task-${tasks.length}`;
      await ledger.createTask({
        id,
        title: id,
        description: script(dice, id),
        assignee: crew.machine.agent,
        workspace,
      });
      tasks.push(id);
    }
    messages.push(script(dice, `message-${round}`));
    await ledger.sendMessage(dice.pick(tasks.slice(-8)), messages[round]);
    if (dice.chance(0.8)) await until('a run to start', () => starts() > before, patienceMs);
    await sleep(dice.pick([0, 30, 100, 300, 600, 1000]));
    const kind = everyKind[round] ?? dice.pick([...everyKind, 'runner', 'runner', 'runner', 'controller'] as const);
    await faults[kind](crew, dice.pick([0, 0, 1, 2]));
  }
  return { tasks, messages };
}

/** Waits until no task is the controller's move, and returns those that are not done. */
async function calm({ ledger }: World, tasks: string[]) {
  const open = [];
  for (const id of tasks) {
    const atRest = () => ledger.getTask(id).then((view) => (!view.next || view.next.actor === 'user') && view);
    const view = await until(`${id} to come to rest`, atRest, patienceMs);
    if (view && view.status !== 'done') open.push(view);
  }
  return open;
}

it(
  `loses and repeats nothing in ${taskCount} tasks while processes are killed (seed ${seed})`,
  async () => {
    const world = await setUp();
    const { ledger, crews } = world;
    const all = (file: string) => crews.flatMap(({ machine }) => machine.lines(file));
    const repeated = () => all('effects').filter((effect, index, effects) => effects.indexOf(effect) !== index);
    try {
      const { tasks, messages } = await storm(world);
      const held = await calm(world, tasks);
      expect(repeated()).toEqual([]);
      expect(held.map(({ status, next }) => [status, next?.action])).toEqual(held.map(() => ['blocked', 'retry']));

      // What a task asks of a person must work.
      for (const { id } of held) await ledger.sendMessage(id, `do: act rescue-${id} 1; finish Rescued`);
      expect(await calm(world, tasks)).toEqual([]);
      expect(repeated()).toEqual([]);
      const prompts = [...all('prompts'), ...all('turns')].join('\n');
      expect(messages.filter((message) => !prompts.includes(message))).toEqual([]);

      const runs = (await Promise.all(tasks.map((id) => ledger.getTask(id)))).flatMap((view) => view.runs);
      const events = [];
      for (const run of runs) events.push(...(await eventsOf(ledger, run.id)));
      const output = new Set(events.map(({ payload }) => String(payload?.prpEvent?.payload.text).trim()));
      expect(all('said').filter((line) => !output.has(line))).toEqual([]);

      const leftOver = () => crews.flatMap(({ machine }) => [...machine.workers(), ...machine.seats()]);
      await until('every process and seat to be gone', () => leftOver().length === 0);
      const notices = crews.flatMap(({ machine }) => machine.notices);
      expect(notices.filter(({ event }) => ['error', 'fenced', 'output_refused'].includes(event))).toEqual([]);

      const count = (event: string) => notices.filter((notice) => notice.event === event).length;
      const attempts = count('run_started');
      const figures = { runs: runs.length, attempts, adopted: count('run_adopted'), held: held.length };
      const seen = { effects: all('effects').length, lines: all('said').length, messages: messages.length };
      if (process.env.RUNLEDGER_CHAOS_TASKS) process.stderr.write(`${JSON.stringify({ ...figures, ...seen })}\n`);
      expect(Math.min(seen.effects, seen.lines)).toBeGreaterThan(taskCount / 2);
    } finally {
      await Promise.all(crews.map(({ machine }) => machine.remove()));
    }
  },
  3 * patienceMs,
);
