import { beforeAll, expect, it } from '@jest/globals';
import { taskStream } from '@runledger/ledger';
import { routes } from '@runledger/protocol';
import { collect } from '../../libs/client/src/testing/mock-server.js';
import { erasure, write } from '../../libs/log/src/testing/records.js';
import { type Setting, sharedServer, working } from '../cli/testing/ledger.js';
import { withLog } from '../support/log.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer()));

async function begin(fields = {}) {
  const given = setting();
  const run = await working(given.ledger, 't', fields);
  const item = (phase: string, itemId: string | undefined, payload: object, turnId?: string) =>
    void run.write(`item.${phase}`, payload, { itemId, turnId });
  const read = async (query = {}) => (await run.events.flush(), given.ledger.getTranscript(run.id, query));
  return { ...given, run, item, read };
}
const gist = ({ items }) => items.map(({ itemId, status, text }) => [itemId, status, text]);
const message = (text: string, channel?: string) => ({ kind: 'agentMessage', text, channel });

it('joins deltas, lets a completion replace them, and keeps items in the order they began', async () => {
  const { item, read } = await begin();
  item('delta', 'a', { text: 'One \0' });
  item('delta', 'b', { text: 'dra' });
  item('delta', 'a', { text: '\ud83d' });
  item('delta', 'a', { text: '\ude00' });
  item('delta', 'c', { text: 'kept' });
  item('completed', 'u', { kind: 'usage', usage: {} });
  item('completed', 'c', message(''));
  item('completed', 'b', message('Final', 'final'));
  const page = await read();
  expect(gist(page)).toEqual([
    ['a', 'running', 'One \0😀'],
    ['b', 'completed', 'Final'],
    ['c', 'completed', 'kept'],
  ]);
  expect(page.items.map(({ kind }) => kind)).toEqual(['text', 'agentMessage', 'agentMessage']);
  expect(page).toMatchObject({ finalAnswer: 'Final', summary: null, nextCursor: null, partial: false });
  expect(routes.getTranscript.response.parse(page)).toEqual(page);
});

it('never lets a reused id overwrite output: in one turn, in another, or in another attempt', async () => {
  const { ledger, run, item, read } = await begin();
  item('completed', 'a', message('first'), 'turn-1');
  item('delta', 'a', { text: 'second' }, 'turn-1');
  item('delta', 'a', { text: 'third' }, 'turn-2');
  await run.report('native.checkpoint_saved', { backend: 'b', driver: 'd', providerSessionId: 'p', cursor: '3' });
  await ledger.openReporter(run.id, 1).report('native.restart_observed', {
    restartKind: 'hard',
    controllerId: 'next',
    host: 'h',
    previousController: 'absent',
    runner: 'absent',
    provider: 'absent',
  });
  const next = await ledger.startRun('t', { agent: 'coder', controllerId: 'next', heartbeatMs: 0 });
  await next.write('item.delta', { text: 'fourth' }, { itemId: 'a', turnId: 'turn-2' });
  await next.events.flush();
  expect((await read()).items.map(({ attempt, status, text }) => [attempt, status, text])).toEqual([
    [1, 'completed', 'first'],
    [1, 'unfinished', 'second'],
    [1, 'unfinished', 'third'],
    [2, 'running', 'fourth'],
  ]);
});

it('shows tool calls, questions and errors, and what was cut short by the end of the run', async () => {
  const { run, item, read } = await begin();
  const call = (body: object) => ({ kind: 'dynamicToolCall', item: body });
  run.write('turn.submitted', { text: 'Do it' });
  item('started', 'c', call({ type: 'tool_use', name: 'search', input: { q: 1 } }));
  item('completed', 'c', call({ type: 'tool_result', error: 'No index', is_error: true }));
  run.write('runtime_request.created', { request: { requestId: 'q', type: 'permission', prompt: 'May I?' } });
  run.write('runtime_request.resolved', { requestId: 'q' }, { turnId: 'later' });
  item('started', 'odd', { kind: 7, text: { not: 'text' }, item: 'x' });
  run.write('harness.diagnostic', { code: 'provider_notification_identity', classification: 'stale_turn' });
  run.write('turn.failed', { error: { code: 'lost', message: 'The provider went away' } });
  await run.fail('lost');
  const page = await read();
  expect(page.items.map(({ kind, status, tool, text }) => [kind, status, tool, text])).toEqual([
    ['prompt', 'completed', null, 'Do it'],
    ['dynamicToolCall', 'failed', { name: 'search', input: '{"q":1}' }, 'No index'],
    ['approval', 'completed', null, 'May I?'],
    ['text', 'unfinished', null, ''],
    ['error', 'failed', null, 'The provider went away'],
  ]);
  expect(page.diagnostics).toMatchObject([{ code: 'provider_notification_identity', classification: 'stale_turn' }]);
});

it('takes the last plain message for the answer only once there is a result, and lists artifacts', async () => {
  const { run, item, read } = await begin();
  item('completed', 'a', message('Done.'));
  item('completed', 'b', message('Tidying up', 'progress'));
  run.write('artifact.generated', { reference: 'chart.png', mediaType: 'image/png' });
  expect((await read()).finalAnswer).toBeNull();
  await run.finish({ summary: 'Drew it.', artifacts: [{ kind: 'pr', ref: '#1', title: 'Chart' }] });
  expect(await read()).toMatchObject({
    finalAnswer: 'Done.',
    summary: 'Drew it.',
    artifacts: [
      { kind: 'image/png', ref: 'chart.png', title: null },
      { kind: 'pr', ref: '#1', title: 'Chart' },
    ],
  });
});

it('refreshes by what changed, past the messages of its task and apart from its other runs', async () => {
  const { ledger, run, item, read } = await begin();
  item('delta', 'a', { text: 'a' });
  item('delta', 'b', { text: 'b' });
  const { throughSeq } = await read();
  expect(gist(await read({ changedAfter: throughSeq }))).toEqual([]);
  await ledger.sendMessage('t', 'More');
  item('delta', 'a', { text: '2' });
  item('completed', 'c', message('c'));
  const changes = await Promise.all([1, 2, 3].map(() => read({ changedAfter: throughSeq })));
  for (const page of changes)
    expect(gist(page)).toEqual([
      ['a', 'running', 'a2'],
      ['c', 'completed', 'c'],
    ]);

  await run.finish({ summary: 'x', disposition: 'yielded' });
  const second = await ledger.startRun('t', { agent: 'coder', heartbeatMs: 0 });
  await second.write('item.delta', { text: 'other' }, { itemId: 'a' });
  await second.events.flush();
  expect(gist(await ledger.getTranscript(second.id))).toEqual([['a', 'running', 'other']]);
  expect((await read()).items.map(({ text }) => text)).toEqual(['a2', 'b', 'c']);
});

it('gives either end of a long run before it is indexed, and then pages through it both ways', async () => {
  const { ledger, run, item, read } = await begin();
  const ids = Array.from({ length: 1300 }, (_, at) => `i${at}`);
  item('delta', 'slow', { text: 'from the start ' });
  for (const id of ids) for (const text of 'abcd') item('delta', id, { text });
  item('delta', 'slow', { text: 'to the end' });

  const first = await read({ quick: true, limit: 2 });
  expect([first.partial, ...gist(first).map(([, , text]) => text)]).toEqual([true, 'from the start ', 'abcd']);
  const last = await read({ quick: true, limit: 2, order: 'desc' });
  expect([last.partial, ...gist(last).map(([id]) => id)]).toEqual([true, 'slow', 'i1299']);

  const all = await collect(ledger.allTranscriptItems(run.id, { limit: 500 }));
  expect(all.map(({ itemId, text }) => [itemId, text])).toEqual([
    ['slow', 'from the start to the end'],
    ...ids.map((id) => [id, 'abcd']),
  ]);
  expect(await collect(ledger.allTranscriptItems(run.id, { limit: 500, order: 'desc' }))).toEqual(all.toReversed());
  expect(await read({ quick: true, limit: 1 })).toMatchObject({ partial: false, items: [all[0]] });

  await ledger.readModels.rebuild('transcript');
  expect((await read({ quick: true })).partial).toBe(true);
  expect(await collect(ledger.allTranscriptItems(run.id, { limit: 1000 }))).toEqual(all);
});

it('splits a very long item into parts and pages, and loses none of it', async () => {
  const { ledger, run, item, read } = await begin();
  const pieces = Array.from({ length: 12 }, (_, at) => `${at} `.repeat(250_000));
  for (const text of pieces) item('delta', 'log', { text });
  item('completed', 'log', message('', 'final'));
  const page = await read();
  expect(page.nextCursor).not.toBeNull();
  expect(page.finalAnswer?.startsWith('[cut: ') && page.finalAnswer.endsWith(pieces[11])).toBe(true);
  const parts = await collect(ledger.allTranscriptItems(run.id));
  expect(parts.map(({ status }) => status)).toEqual([...Array(4).fill('continued'), 'completed']);
  expect(parts.map(({ text }) => text).join('') === pieces.join('')).toBe(true);
});

it('shows nothing of what has been erased since it was last read', async () => {
  const { ledger, run, item, read, server, tenant } = await begin();
  item('completed', 'kept', message('Kept'));
  item('delta', 'private', { text: 'Private' });
  item('completed', 'private', message('Private', 'final'));
  expect((await read()).finalAnswer).toBe('Private');

  const revisions = (await ledger.listRunEvents(run.id)).slice(-2).map(({ revision }) => revision);
  await withLog(server, async (log) => {
    const { records } = await write(log, taskStream(tenant, 't'), erasure(...revisions));
    await log.erase(taskStream(tenant, 't'), records[0].header.revision);
  });

  const page = await read();
  expect(gist(page)).toEqual([
    ['kept', 'completed', 'Kept'],
    [null, 'completed', null],
  ]);
  expect(JSON.stringify(page)).not.toMatch(/private/i);
});

it("pages through timings, without a phase outside the list or a runner's imitation", async () => {
  const { ledger, run } = await begin();
  await run.report('run.startup.step', { step: 'spawn', durationMs: 12, outcome: 'ok' });
  await run.report('run.phase.timing', { phase: 'mine', durationMs: 1, outcome: 'ok' });
  run.write('run.startup.step', { step: 'forged', durationMs: 1, outcome: 'ok' });
  await run.report('run.phase.timing', { phase: 'turn', durationMs: -5, outcome: 'failed' });
  const shared = { attempt: 1, recordedAt: expect.any(String) };
  expect(await collect(ledger.allTimings(run.id, { limit: 1 }))).toEqual([
    { kind: 'startup', name: 'spawn', durationMs: 12, outcome: 'ok', ...shared },
    { kind: 'phase', name: 'turn', durationMs: 0, outcome: 'failed', ...shared },
  ]);
});

it("refuses another tenant's run, and a cursor that it never gave", async () => {
  const { ledger, run } = await begin();
  for (const method of ['getTranscript', 'getTimings']) {
    await expect(setting().ledger[method](run.id)).rejects.toMatchObject({ code: 'run_not_found' });
    await expect(ledger[method](run.id, { cursor: 'x' })).rejects.toMatchObject({ status: 400 });
  }
});

it('is printed by `task transcript`', async () => {
  const { me } = setting();
  await me.text('ingest', `${process.cwd()}/doc/examples/sample-run.ndjson`);
  expect(await me.text('task', 'transcript', 'sample-run')).toMatchInlineSnapshot(`
   "Run sample-run of sample-run

   agentMessage (completed)
     | The lifetime has the wrong unit. Running the tests on a fix.

   tool shell: npm test (completed)
     | 14 tests passed

   agentMessage (completed)
     | The session cookie expired at once because its lifetime was given in seconds, not milliseconds. It is fixed, and the tests pass.

   Final answer
     | The session cookie expired at once because its lifetime was given in seconds, not milliseconds. It is fixed, and the tests pass.

   Summary
     | Fixed the lifetime of the session cookie.

   Artifacts
     file src/session.ts
   "
  `);
});

it('gives the transcript as it stood at a revision, and leaves the present one whole', async () => {
  const { ledger, item, read } = await begin();
  item('delta', 'a', { text: 'Half' });
  await read();
  const { revision } = await ledger.getTask('t');
  item('completed', 'a', message('Half, and the rest'));
  item('delta', 'b', { text: 'Later' });
  const whole = [
    ['a', 'completed', 'Half, and the rest'],
    ['b', 'running', 'Later'],
  ];
  expect(gist(await read())).toEqual(whole);
  expect(gist(await read({ at: revision }))).toEqual([['a', 'running', 'Half']]);
  expect(gist(await read({ at: 1 }))).toEqual([]);
  expect(gist(await read())).toEqual(whole);
});
