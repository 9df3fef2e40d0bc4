import { expect } from '@jest/globals';
import { user } from '../cli/testing/cli.js';
import { afterTest, itOnLinux } from '../postgres/testing/processes.js';
import { Api, eventually, range } from '../support/api.js';
import { startServer, type TestServer } from '../support/server.js';
import { hasOwnDisk, startCluster } from './testing/cluster.js';
import { startProxy } from './testing/proxy.js';
import { Writers } from './testing/writers.js';

const events = Number(process.env.RUNLEDGER_FAULT_EVENTS ?? 12_000);
const isLong = events > 100_000;
const report = (line: string) => isLong && process.stderr.write(`${line}\n`);

function faultsOf(cluster, proxy, servers: TestServer[], writers: Writers, retired: TestServer[]) {
  let turn = 0;
  const replace = (signal: 'kill' | 'stop') => async () => {
    const index = turn++ % servers.length;
    const { databaseUrl, dataDir } = servers[index];
    await servers[index][signal]();
    retired.push(servers[index]);
    servers[index] = await startServer({ databaseUrl, dataDir });
  };
  const untilResent = (fault: () => unknown) => async () => {
    const { resends } = writers;
    await fault();
    await writers.until(() => writers.resends > resends);
  };
  const complaints = () => servers.reduce((sum, { logs }) => sum + logs().split('No space left').length, 0);
  const fillDisk = async () => {
    const before = complaints();
    await cluster.fillDisk();
    await writers.until(() => complaints() > before + 64);
    cluster.freeDisk();
  };
  return Object.entries({
    'an api is killed': replace('kill'),
    'the answer to a commit is lost': untilResent(() => Promise.all(range(5).map(() => proxy.cutCommit('the answer')))),
    'PostgreSQL is killed': untilResent(cluster.kill),
    'a commit is cut in half': untilResent(() => proxy.cutCommit('half of the request')),
    'PostgreSQL is restarted': untilResent(cluster.restart),
    ...(hasOwnDisk && { 'the disk is full': fillDisk }),
    'an api is stopped': replace('stop'),
    // It takes the log's deadline, half a minute, to notice.
    ...(isLong && { 'a connection falls silent': untilResent(() => proxy.cutCommit('silence')) }),
  });
}

async function listsOf(admin: Api) {
  const all = async (name: 'listTasks' | 'usage') => {
    const items = [];
    for (let cursor; cursor !== null;) {
      const page = await admin.ok(name, { query: { limit: 1000, ...(cursor && { cursor }) } });
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  };
  return {
    tasks: await all('listTasks'),
    usage: await all('usage'),
    stuck: await admin.ok('stuckCauses'),
    work: await admin.ok('listWork'),
  };
}

itOnLinux(
  `loses and doubles none of ${events} events, with three processes, 64 writers and every kind of fault`,
  async () => {
    const cluster = await startCluster();
    const proxy = await startProxy(cluster.socket);
    const servers = await Promise.all(range(3).map(() => startServer({ databaseUrl: proxy.url })));
    afterTest(() => Promise.all(servers.map((server) => server.stop())));
    const retired: TestServer[] = [];
    const writers = new Writers(servers, servers[0].token, isLong ? { batch: 50, run: 1000 } : { batch: 10, run: 100 });

    const faults = faultsOf(cluster, proxy, servers, writers, retired);
    const rounds = isLong ? 3 : 1;
    for (const [index, [name, inflict]] of range(rounds)
      .flatMap(() => faults)
      .entries()) {
      await writers.progress(500);
      await writers.until(() => writers.acknowledged >= (events * (index + 1)) / (faults.length * rounds + 1));
      report(`${writers.acknowledged} events acknowledged: ${name}`);
      await inflict();
    }
    await writers.progress(Math.max(500, events - writers.acknowledged));
    await writers.finish();
    report(
      `${writers.acknowledged} events acknowledged, ${writers.duplicates} of them as duplicates, after ${writers.resends} resends`,
    );

    // The proxy can hide the outcome of an append only when PostgreSQL is the log.
    if (!servers[0].eventStore) expect(writers.duplicates).toBeGreaterThan(0);
    await writers.expectAllStored(servers[1]);
    report('every event is stored once');
    const cli = user({ RUNLEDGER_URL: servers[2].url, RUNLEDGER_TOKEN: servers[2].token });
    await eventually(() => cli.text('seal'), 600_000);
    const verification = await cli.json('verify');
    expect(verification).toMatchObject({ ok: true, faults: [], unsealed: 0 });
    expect(verification.records).toBeGreaterThan(writers.acknowledged);
    report(`verify passes over ${verification.records} records`);

    const admin = new Api(servers[0]);
    await eventually(async () => expect((await admin.ok('listReadModels')).items[0].lagMs).toBe(0), 600_000);
    const live = await listsOf(admin);
    expect(live.tasks.map(({ status }) => status)).toEqual(writers.written.map(() => 'blocked'));
    await cli.text('rebuild');
    expect(await listsOf(admin)).toEqual(live);
    report('the rebuilt views equal the live ones');
    for (const { logs } of [...servers, ...retired]) expect(logs()).not.toContain('a request failed');
  },
  isLong ? 4 * 3_600_000 : 300_000,
);
