import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { importPaperclip } from '@runledger/paperclip';
import { createDatabase } from '../support/postgres.js';
import { fillInBulk } from './testing/bulk.js';
import { flagCounts, harness } from './testing/harness.js';
import { exhaustedFinalization, retryLoop } from './testing/incidents.js';
import { schema } from './testing/schema.js';

const { setUp, destination } = harness();

async function viewsOf({ ledger }) {
  const { items } = await ledger.imports.listMirrors();
  return Promise.all(
    items
      .map(({ task }) => task)
      .sort()
      .map((task) => ledger.getTask(task)),
  );
}

/** Lets a test step in around each request that carries records. */
function intercept({ ledger }, around: (send: () => Promise<unknown>, count: number) => Promise<unknown>) {
  const { imports } = ledger;
  const send = imports.importRecords.bind(imports);
  let count = 0;
  imports.importRecords = (records) => around(() => send(records), ++count);
}

describe('an import that is run again', () => {
  it('adds nothing, and then only what is new or changed', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const { issue, retry } = await retryLoop(paperclip);
    await exhaustedFinalization(paperclip, 'PAP-413', 'old');
    await world.import();
    const { length } = await world.records();
    expect((await world.import()).added).toEqual({ tasks: 0, runs: 0, events: 0, records: 0 });

    await paperclip.logged(retry, 'lifecycle');
    await paperclip.comment(issue, 'Any news?');
    await paperclip.sql("UPDATE issues SET title = 'Renamed' WHERE id = $1", issue.id);
    expect((await world.import()).added).toEqual({ tasks: 0, runs: 0, events: 1, records: 3 });
    const added = (await world.records()).slice(length).map(({ header }) => header.type);
    expect(added.sort()).toEqual(['mirror.commented', 'mirror.logged', 'mirror.task_seen']);
    expect((await ledger.listTasks({ search: 'Renamed' })).items).toMatchObject([{ id: 'PAP-412', title: 'Renamed' }]);
  });

  it('gives the same views after a kill halfway, a lost reply or a rival import', async () => {
    const whole = await setUp();
    const { paperclip } = whole;
    await retryLoop(paperclip);
    await fillInBulk(paperclip, { issues: 2, runsEach: 3, eventsEach: 700 });
    await whole.import();
    const expected = await viewsOf(whole);

    const killed = destination(paperclip);
    const proxy = await stallAfter(killed.server.port, 1_500_000);
    const importing = killed.cli.start(['import', 'paperclip', paperclip.url], { env: { RUNLEDGER_URL: proxy.url } });
    await proxy.stalled;
    await importing.stop('SIGKILL');
    proxy.close();
    const { added, found } = await killed.import();
    expect(added.events).toBeGreaterThan(0);
    expect(added.events).toBeLessThan(found.events);
    expect(await viewsOf(killed)).toEqual(expected);

    const contended = destination(paperclip);
    intercept(contended, (send, count) => (count === 2 ? send().then(send) : send()));
    const reports = await Promise.all([contended.import(), contended.import()]);
    expect(reports.map(({ refused, flagged }) => [refused, flagged])).toEqual([
      [[], []],
      [[], []],
    ]);
    expect(await viewsOf(contended)).toEqual(expected);
  });

  it('does not bring back what was erased, even as its row goes on changing', async () => {
    const { paperclip, cli, ledger, ...world } = await setUp();
    await paperclip.comment(await paperclip.issue('PAP-1', { title: 'Call Jane Roe' }), 'Jane Roe lives at No. 5.');
    await world.import();
    await cli.text('erase', '--match', 'Jane Roe', '--reason', 'asked', '--yes');
    expect((await world.import()).added.records).toBe(0);
    for (const status of ['in_review', 'done']) {
      await paperclip.sql('UPDATE issues SET status = $1', status);
      expect([(await world.import()).added.records, (await world.import()).added.records]).toEqual([1, 0]);
      expect(await ledger.getTask('PAP-1')).toMatchObject({ status });
    }
    expect(JSON.stringify(await world.records())).not.toContain('Jane Roe');
  });

  it('closes the mirror of an issue that was deleted, and leaves its runs there', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const { issue } = await retryLoop(paperclip);
    await world.import();
    await paperclip.sql('DELETE FROM issues WHERE id = $1', issue.id);
    const report = await world.import();
    expect([report.deleted, report.added.records, flagCounts(report)]).toEqual([1, 1, { run_elsewhere: 3 }]);
    expect(await ledger.getTask('PAP-412')).toMatchObject({ status: 'cancelled', mirror: { status: 'deleted' } });
    expect((await world.import()).added.records).toBe(0);
  });
});

/** A way to the server that goes dead once so many bytes have been sent through it. */
async function stallAfter(port: number, bytes: number) {
  let [left, stall] = [bytes, () => {}];
  const stalled = new Promise<void>((resolve) => (stall = resolve));
  const proxy = createServer((client) => {
    const upstream = connect(port, '127.0.0.1').on('error', () => {});
    upstream.pipe(client);
    client.on('error', () => {}).on('close', () => upstream.destroy());
    client.on('data', (chunk) => ((left -= chunk.length) > 0 ? upstream.write(chunk) : stall()));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  return { url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, stalled, close: () => proxy.close() };
}

describe('an import', () => {
  it('reads one snapshot, with a role that can only read', async () => {
    const { paperclip, ...world } = await setUp();
    await fillInBulk(paperclip, { issues: 1, runsEach: 3, eventsEach: 1100 });
    const url = new URL(paperclip.url);
    url.username = `reader_${url.pathname.slice(1)}`;
    await paperclip.sql(`CREATE ROLE ${url.username} LOGIN PASSWORD '${(url.password = 'open-sesame')}'`);
    await expect(importPaperclip(url.href, world.ledger)).rejects.toThrow(/permission denied.*needs SELECT/);

    await paperclip.sql(`GRANT SELECT ON ALL TABLES IN SCHEMA public TO ${url.username}`);
    intercept(world, (send) => paperclip.sql('DELETE FROM heartbeat_run_events').then(send));
    expect(await importPaperclip(url.href, world.ledger)).toMatchObject({ added: { events: 3300 }, flagged: [] });
    expect(JSON.stringify(await world.records()) + world.server.logs()).not.toContain('open-sesame');
  });

  it('takes the chosen companies, history and runs with no issue', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const [parent, blocker] = [await paperclip.issue('PAP-1'), await paperclip.issue('PAP-2', { status: 'someday' })];
    const issue = await paperclip.issue('PAP-3', { parent_id: parent.id });
    await paperclip.update('issues', parent, { parent_id: issue.id });
    await paperclip.log(issue, 'issue.updated', {
      assigneeAgentId: paperclip.agent.id,
      _previous: { assigneeAgentId: null },
    });
    await paperclip.log(issue, 'issue.blockers_updated', {
      blockedByIssueIds: [blocker.id],
      addedBlockedByIssueIds: [blocker.id],
    });
    await paperclip.insert('issue_relations', { issue_id: blocker.id, related_issue_id: issue.id, type: 'blocks' });
    const timer = await paperclip.legacyRun(null, { status: 'succeeded' });
    await paperclip.legacyRun(null);
    await paperclip.newCompany('Other', 'OTH');
    await paperclip.issue('OTH-1');

    const report = await world.import({ companies: ['PAP'] });
    expect([report.companies, flagCounts(report)]).toEqual([['Acme'], { run_waits: 1, unknown_status: 1 }]);
    const views = await viewsOf({ ledger });
    expect(views.map(({ id }) => id)).toEqual(['PAP-1', 'PAP-2', 'PAP-3', `runs-2026-11-01-${timer.agent_id}`]);
    expect(views[2]).toMatchObject({ assignee: 'Acme coder', blockedBy: ['PAP-2'], parent: 'PAP-1' });
    expect(views[3]).toMatchObject({ status: 'done', runs: [{ id: timer.id }] });
    expect((await ledger.history.explainTask('PAP-3', { at: issue.created_at })).task).toMatchObject({
      assignee: null,
      blockedBy: [],
    });
    expect((await world.import()).added.tasks).toBe(1);
    await expect(world.import({ companies: ['Nope'] })).rejects.toThrow(/no company Nope\. It has: .*OTH \(Other\)/);
  });

  it("leaves alone a task of the ledger's own or of another Paperclip, and imports the rest", async () => {
    const { paperclip, ledger, cli } = await setUp();
    const other = await setUp();
    await other.paperclip.issue('PAP-2');
    await importPaperclip(other.paperclip.url, ledger);
    await ledger.createTask({ id: 'PAP-1', title: 'Mine' });
    for (const id of ['PAP-1', 'PAP-2', 'PAP-3']) await paperclip.issue(id, { title: 'Theirs' });
    const { status, stdout } = await cli.run(['import', 'paperclip'], {
      env: { PAPERCLIP_DATABASE_URL: paperclip.url },
    });
    expect([status, stdout.match(/^Refused +\S+/gm)]).toEqual([1, ['Refused  PAP-1:', 'Refused  PAP-2:']]);
    const titles = await Promise.all(['PAP-1', 'PAP-2', 'PAP-3'].map(async (id) => (await ledger.getTask(id)).title));
    expect(titles).toEqual(['Mine', 'Title of PAP-2', 'Theirs']);
  });

  it('says what is wrong with a database that it cannot read', async () => {
    const { paperclip, ledger, ...world } = await setUp(`${schema}; ALTER TABLE issues RENAME status TO state`);
    await expect(world.import()).rejects.toMatchObject({
      code: 'source_schema_unsupported',
      message: expect.stringContaining('it lacks issues.status.'),
    });
    await expect(importPaperclip(await createDatabase(), ledger)).rejects.toMatchObject({
      code: 'source_not_paperclip',
    });

    await paperclip.sql('ALTER TABLE issues RENAME state TO status');
    await fillInBulk(paperclip, { issues: 1, runsEach: 1, eventsEach: 4000 });
    const disconnect = `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
      WHERE datname = current_database() AND application_name = 'runledger import'`;
    intercept({ ledger }, (send) => paperclip.sql(disconnect).then(send));
    await expect(world.import()).rejects.toMatchObject({ code: 'source_failed' });
  });

  it('never shows the password', async () => {
    const { paperclip, cli } = await setUp();
    const url = Object.assign(new URL(paperclip.url), { password: 'open-sesame', pathname: 'missing' }).href;
    const outcomes = await Promise.all(
      [
        ['import', 'paperclip', url],
        ['import', 'paperclip', url.replace('open-sesame', '12/open-sesame'), '--json'],
        ['import', url],
        ['import', 'paperclip', `--url=${url}`],
      ].map((args) => cli.run(args)),
    );
    expect(outcomes.map(({ status }) => status)).toEqual([1, 1, 2, 2]);
    expect(outcomes[0].stderr).toContain('database "missing" does not exist');
    expect(outcomes[1].stderr).toContain('percent-encoded');
    expect(JSON.stringify(outcomes)).not.toContain('sesame');
  });
});

describe('the route of an import', () => {
  it("refuses records that would break a task's stream, and writes none of that task's", async () => {
    const { ledger, ...world } = await setUp();
    await ledger.createTask({ id: 'own', title: 'Mine' });
    const place = { ref: 'row', at: '2026-01-01T00:00:00.000Z' };
    const data = {
      system: 'paperclip',
      group: 'g',
      status: 'todo',
      sourceStatus: 'todo',
      assignee: null,
      parent: null,
      blockedBy: [],
    };
    const create = (task: string, revision: number) => ({
      ...place,
      task,
      revision,
      type: 'mirror.created',
      data,
      content: {},
    });
    const stray = {
      ...place,
      task: 'stray',
      revision: 2,
      type: 'event',
      run: 'r',
      eventType: 'error',
      payload: null,
      digest: null,
    };
    const records = [
      create('own', 2),
      create('ahead', 2),
      create('twice', 1),
      create('twice', 2),
      create('stray', 1),
      stray,
      create('good', 1),
    ];
    const { items } = await ledger.imports.importRecords(records);
    expect(items.map(({ refusal }) => refusal?.code)).toEqual([
      'task_exists',
      'mirror_moved',
      'invalid_request',
      'invalid_request',
      undefined,
    ]);
    expect(
      (await world.records()).flatMap(({ header }) => (header.origin ? [header.stream.split('/')[1]] : [])),
    ).toEqual(['good']);
    await expect(ledger.imports.importRecords([{ ...stray, at: 'noon' }])).rejects.toMatchObject({
      code: 'invalid_request',
    });
  });
});
