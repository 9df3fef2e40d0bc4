import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from '@jest/globals';
import { type Setting, sharedServer } from './testing/ledger.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer()));

const sample = readFileSync('doc/examples/sample-run.ndjson', 'utf8');
const eventsOf = (runId: string) =>
  sample
    .replaceAll('sample-run"', `${runId}"`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const ndjson = (events: unknown[]) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const deltas = (count: number, text = 'x') => {
  const delta = eventsOf('r')[2];
  return Array.from({ length: count }, (_, at) => ({
    ...delta,
    sourceSeq: at + 1,
    sourceEventId: `e${at}`,
    payload: { text },
  }));
};
const finished = { taskId: 'r', runId: 'r', committed: 11, duplicates: 0, runState: 'succeeded', status: 'done' };

it('records the sample, and nothing more the second time', async () => {
  const { me, ledger } = setting();
  me.file('sample.ndjson', sample);
  const outcome = 'Run sample-run: succeeded. Task sample-run: done.\n';
  expect(await me.text('ingest', 'sample.ndjson')).toBe(`sample.ndjson: 11 committed, 0 duplicates. ${outcome}`);
  const before = await ledger.getTask('sample-run');
  expect((await me.run(['ingest', '-'], { input: sample })).stdout).toBe(
    `standard input: 0 committed, 11 duplicates. ${outcome}`,
  );
  expect(await ledger.getTask('sample-run')).toEqual(before);
});

it("takes a fixture's task before --task, and --task before the run's id", async () => {
  const { me } = setting();
  const fixture = { fixtureVersion: 1, protocolVersion: 2, identity: { issueId: 'issue' }, events: eventsOf('r') };
  me.file('fixture.json', JSON.stringify(fixture, null, 2));
  me.file('array.json', JSON.stringify(eventsOf('s'), null, 2));
  expect((await me.json('ingest', 'fixture.json', '--task', 't')).runs).toEqual([{ ...finished, taskId: 'issue' }]);
  expect((await me.json('ingest', 'array.json', '--task', 't')).runs).toEqual([
    { ...finished, taskId: 't', runId: 's' },
  ]);
  expect((await me.run(['ingest', 'array.json', '--task', 'u'])).stderr).toContain(
    'Run s belongs to task t, not to u.',
  );
});

it('goes on with a run that someone else started, on its own task', async () => {
  const { me, ledger } = setting();
  await ledger.createTask({ id: 't', title: 'x', assignee: 'coder' });
  const binding = { sessionId: 'sample-session', sourceInstanceId: 'sample-runner' };
  await ledger.startRun('t', { id: 'r', agent: 'coder', ...binding, heartbeatMs: 0 });

  expect((await me.json('ingest', me.file('one.json', JSON.stringify(eventsOf('r')[0], null, 2)))).runs).toEqual([
    { ...finished, taskId: 't', committed: 1, runState: 'running', status: 'in_progress' },
  ]);
  expect((await me.json('ingest', me.file('all', ndjson(eventsOf('r'))))).runs).toEqual([
    { ...finished, taskId: 't', committed: 10, duplicates: 1 },
  ]);
});

it.each([[[]], [['--task', 't']]])('sorts out interleaved runs, given %j', async (flags) => {
  const { me } = setting();
  const other = eventsOf('s');
  me.file('both', ndjson(eventsOf('r').flatMap((event, at) => [event, other[at]])));
  const runs = ['r', 's'].map((runId) => ({ ...finished, runId, taskId: flags[1] ?? runId }));
  expect((await me.json('ingest', 'both', ...flags)).runs).toEqual(runs);
  expect(await me.json('ingest', 'both', ...flags)).toMatchObject({ committed: 0, duplicates: 22 });
});

it('leaves it to the user to reopen a task, and gives the command', async () => {
  const { me, ledger } = setting();
  await ledger.createTask({ id: 'r', title: 'x', assignee: 'coder' });
  await ledger.editTask('r', { status: 'cancelled' });
  const { status, stderr } = await me.run(['ingest', me.file('run', ndjson(eventsOf('r')))]);
  expect([status, (await ledger.getTask('r')).status]).toEqual([1, 'cancelled']);
  await me.shell(stderr.split('`')[1]);
  expect((await me.json('ingest', 'run')).runs).toEqual([finished]);
});

const last = (change: object) => JSON.stringify({ ...deltas(1501).at(-1), ...change });
const nested = (levels: number): object => (levels === 0 ? {} : { in: nested(levels - 1) });

it.each([
  ['json_invalid', '{"schema":'],
  ['native_event_schema_invalid', last({ priority: 7 })],
  ['native_event_schema_invalid', last({ runId: '..' })],
  ['native_event_binding_mismatch', last({ normalizedSessionId: 'other' })],
  ['event_too_large', last({ payload: { text: 'x'.repeat(1_100_000) } })],
  ['event_too_large', last({ payload: { rows: Array(50_000).fill({ password: 'x' }) } })],
  ['json_too_deep', last({ payload: nested(70) })],
])('names a late line refused as %s (case %#), and writes nothing', async (code, line) => {
  const { me, ledger } = setting();
  const { status, stdout, stderr } = await me.run([
    'ingest',
    me.file('bad', `\n${ndjson(deltas(1500))}${line}`),
    '--json',
  ]);
  expect([status, JSON.parse(stdout).error]).toEqual([1, { code, line: 1502, detail: expect.any(String) }]);
  expect(stderr).toMatch(/^error: bad: Line 1502\b/m);
  await expect(ledger.getTask('r')).rejects.toMatchObject({ code: 'task_not_found' });
});

it('names the line of a gap in a later request, and takes the corrected file', async () => {
  const { me } = setting();
  const { status, stdout, stderr } = await me.run([
    'ingest',
    me.file('gap', ndjson(deltas(1500).toSpliced(1200, 1))),
    '--json',
  ]);
  expect(status).toBe(1);
  expect(JSON.parse(stdout).error).toMatchObject({ code: 'native_event_source_gap', line: 1201, committed: 1000 });
  expect(stderr).toContain('gap: Line 1201 (expectedSourceSeq: 1201)');
  expect(await me.json('ingest', me.file('whole', ndjson(deltas(1500))))).toMatchObject({
    committed: 500,
    duplicates: 1000,
  });
});

it('goes on past a file that is missing or empty, and then fails', async () => {
  const { me } = setting();
  const { status, stdout } = await me.run([
    'ingest',
    'missing',
    me.file('empty', '\n'),
    me.file('good', sample),
    '--json',
  ]);
  const reports = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([status, ...reports.map(({ error, committed }) => error?.code ?? committed)]).toEqual([
    1,
    'system_error',
    'no_events',
    11,
  ]);
});

it('streams a file that is larger than its heap', async () => {
  const { me } = setting();
  me.file('large', ndjson(deltas(800, 'x '.repeat(50_000))));
  const { stdout } = await me.run(['ingest', 'large', '--json'], { env: { NODE_OPTIONS: '--max-old-space-size=64' } });
  expect(JSON.parse(stdout).committed).toBe(800);
});
