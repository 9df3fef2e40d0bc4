import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Source, standard } from '../events.js';
import type { Contender } from '../race.js';
import { timeMs } from '../scenario.js';

const version = '0.42.0';

/** Emmett has no licence, so it is installed for the benchmark alone, and is no dependency. */
function loadEmmett() {
  const folder = fileURLToPath(new URL(`../../../node_modules/.cache/emmett-${version}/`, import.meta.url));
  const packages = ['emmett', 'emmett-postgresql'].map((name) => `@event-driven-io/${name}@${version}`);
  const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  if (!existsSync(`${folder}package-lock.json`)) execFileSync('npm', ['install', ...flags, ...packages]);
  return createRequire(folder)('@event-driven-io/emmett-postgresql');
}

/** In this process, with no HTTP, validation or hashing. */
export async function openEmmett(databaseUrl: string): Promise<Contender> {
  const store = loadEmmett().getPostgreSQLEventStore(databaseUrl);
  await store.schema.migrate();
  return {
    name: 'Emmett',
    databaseUrl,
    close: () => store.close(),
    writer() {
      let expectedStreamVersion;
      const append = async ({ taskId }: Source, events: object[]) => {
        const appended = await store.appendToStream(`task-${taskId}`, events, { expectedStreamVersion });
        expectedStreamVersion = appended.nextExpectedStreamVersion;
      };
      return {
        async begin(source) {
          expectedStreamVersion = 'STREAM_DOES_NOT_EXIST';
          await append(source, [{ type: 'task.created', data: { title: 'Fix the login page', assignee: 'coder' } }]);
          await append(source, [{ type: 'run.started', data: { runId: source.runId, agent: 'coder' } }]);
        },
        append: (source, count) =>
          append(
            source,
            source.take(count).map((data) => ({ type: data.eventType, data })),
          ),
      };
    },
  };
}

/** Records a second, for a projection that keeps one document a task and handles only the lifecycle events. */
export async function emmettRebuildRate(databaseUrl: string, tasks: number): Promise<number> {
  const eventsPerTask = 358;
  const emmett = await openEmmett(databaseUrl);
  for (let task = 0; task < tasks; task++) {
    const [writer, source] = [emmett.writer(), new Source(standard)];
    await writer.begin(source);
    await writer.append(source, eventsPerTask);
  }
  await emmett.close();

  const { pongoSingleStreamProjection, rebuildPostgreSQLProjections } = loadEmmett();
  let handled = 0;
  const projection = pongoSingleStreamProjection({
    collectionName: 'tasks',
    canHandle: ['task.created', 'run.started', 'tool.execution.started', 'tool.execution.completed'],
    initialState: () => ({ events: 0 }),
    evolve: (task, { type }) => (handled++, { events: task.events + 1, last: type }),
  });
  const consumer = rebuildPostgreSQLProjections({
    connectionString: databaseUrl,
    projection,
    pulling: { batchSize: 5000, pullingFrequencyInMs: 1 },
  });
  const rebuildMs = await timeMs(() => consumer.start());
  await consumer.close();
  const lifecycle = tasks * (2 + Math.floor(eventsPerTask / 20));
  if (handled !== lifecycle) throw new Error(`Emmett projected ${handled} of ${lifecycle} events.`);
  return (1000 * tasks * (eventsPerTask + 2)) / rebuildMs;
}
