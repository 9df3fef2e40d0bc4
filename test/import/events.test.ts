import { describe, expect, it } from '@jest/globals';
import { flagCounts, harness } from './testing/harness.js';
import { digestOf, doneResult } from './testing/paperclip.js';

const { setUp } = harness();
const said = (text: string) => ({ kind: 'agentMessage', text });

async function withRun() {
  const world = await setUp();
  return { ...world, run: await world.paperclip.run(await world.paperclip.issue('PAP-1')) };
}

describe('imported events', () => {
  it('come back exactly, with their digests and their own times', async () => {
    const { paperclip, run, ...world } = await withRun();
    const prefixed = (digest: string) => ({ source_payload_sha256: `sha256:${digest}` });
    const odd = JSON.parse('{"__proto__": {"a": 1}, "10": 1e21, "2": 0.1, "～": "😀"}');
    const events = [
      await paperclip.event(run, 'item.delta', said('vite \0virtual')),
      await paperclip.event(run, 'item.delta', { ...said('a literal \\u0000'), ['key\0']: 1 }, {}, prefixed),
      await paperclip.event(run, 'item.delta', { ...said('x'), $paperclipRunEventJsonV1: 'deeper down', odd }),
      await paperclip.event(run, 'item.delta', said('last'), { sourceEventId: 'a free id' }),
    ];
    await paperclip.logged(run, 'lifecycle', { message: 'run started', payload: { step: 1 } });

    expect((await world.import()).flagged).toEqual([]);
    const imported = await world.events(run);
    expect(imported.map(({ payload }) => payload)).toEqual([...events.map((prpEvent) => ({ prpEvent })), { step: 1 }]);
    expect(imported.map(({ sourcePayloadSha256 }) => sourcePayloadSha256)).toEqual([...events.map(digestOf), null]);
    const rows = await paperclip.sql('SELECT event_type, created_at FROM heartbeat_run_events ORDER BY seq');
    expect(imported.map(({ eventType, createdAt }) => [eventType, createdAt])).toEqual(
      rows.map((row) => [row.event_type, row.created_at.toISOString()]),
    );
  });

  it('are all kept and counted, whatever is wrong with them', async () => {
    const { paperclip, run, ...world } = await withRun();
    const delta = (sourceSeq: number, columns?, payload = said('x')) =>
      paperclip.event(run, 'item.delta', payload, { sourceSeq }, () => columns);
    const deep = JSON.parse(`${'{"a":'.repeat(80)}1${'}'.repeat(80)}`);
    await delta(1);
    await delta(3);
    await delta(2);
    await delta(4, { source_payload_sha256: 'f'.repeat(64) });
    await delta(5, { source_payload_sha256: null });
    await paperclip.event(run, 'some.later.type', {}, { sourceSeq: 6 });
    await delta(7, { payload: { $paperclipRunEventJsonV1: 7 } });
    await delta(8, { payload: { prpEvent: deep } });
    await delta(9, {}, said('é'.repeat(600_000)));
    await paperclip.event(run, 'item.delta', {}, { sourceSeq: 10, priority: 'urgent' });
    // The ledger has records of these names, and must not take Paperclip's for its own.
    for (const type of ['run.ended', 'content.erased', 'mirror.run_created']) await paperclip.logged(run, type);

    const counts = { gap: 1, out_of_order: 1, digest_mismatch: 1, digest_missing: 1, too_large: 1 };
    const report = await world.import();
    expect(flagCounts(report)).toEqual({ ...counts, unknown_type: 4, unreadable: 3 });
    expect(report.added.events).toBe(13);
    expect(report.flagged.find(({ flag }) => flag === 'gap').examples).toEqual([
      { task: 'PAP-1', row: 'heartbeat_run_events/2#2' },
    ]);
    expect((await world.ledger.getTask('PAP-1')).runs.map(({ state }) => state)).toEqual(['running']);
    const { timeline } = await world.ledger.history.explainTask('PAP-1');
    expect(timeline.filter(({ summary }) => summary.includes('Flagged: ')).length).toBe(12);

    const again = await world.import();
    expect([again.added.records, flagCounts(again)]).toEqual([0, flagCounts(report)]);
  });

  it('are numbered without a gap in a warm session, and across two imports', async () => {
    const { paperclip, run, ...world } = await withRun();
    await paperclip.event(run, 'run.attached', {}, { sourceSeq: 6 });
    await world.import();
    await paperclip.event(run, 'item.delta', said('x'), { sourceSeq: 7 });
    expect(await world.import()).toMatchObject({ added: { events: 1 }, flagged: [] });
    await paperclip.event(run, 'item.delta', said('x'), { sourceSeq: 9 });
    expect(flagCounts(await world.import())).toEqual({ gap: 1 });
  });

  it('prove nothing when they fail their digest', async () => {
    const { paperclip, run, ...world } = await withRun();
    const request = { request: { requestId: 'q1', type: 'input', prompt: 'Which?' } };
    await paperclip.event(run, 'runtime_request.created', request, {}, () => ({ source_payload_sha256: '0' }));
    await world.import();
    expect((await world.ledger.getTask('PAP-1')).requests).toEqual([]);
    await paperclip.event(run, 'runtime_request.created', request);
    await world.import();
    expect((await world.ledger.getTask('PAP-1')).requests).toMatchObject([{ id: 'q1', prompt: 'Which?' }]);
  });

  it("check a cleanup event's digest and a result's", async () => {
    const { paperclip, run, ...world } = await withRun();
    const nativeCleanupEvent = { step: 'stop' };
    const source = { payload: { nativeCleanupEvent }, source_event_id: 'cleanup-1' };
    await paperclip.logged(run, 'native.cleanup.event', {
      ...source,
      source_payload_sha256: digestOf(nativeCleanupEvent),
    });
    await paperclip.result(run);
    expect((await world.import()).flagged).toEqual([]);
    await paperclip.logged(run, 'native.cleanup.event', { ...source, source_payload_sha256: digestOf({}) });
    await paperclip.result(run, { result_json: { result: doneResult({ summary: 'Altered.' }) } });
    expect(flagCounts(await world.import())).toEqual({ digest_mismatch: 2 });
  });

  it('are masked after their digests are checked, like comments and titles', async () => {
    const { paperclip, run, ...world } = await withRun();
    const secret = `ghp_${'a1'.repeat(18)}`;
    await paperclip.event(run, 'item.delta', said(`use ${secret}`));
    await paperclip.logged(run, 'adapter.invoke', { message: secret, payload: { env: { NPM_TOKEN: 'hunter2' } } });
    await paperclip.checkpoint(run, '1');
    await paperclip.comment(await paperclip.issue('PAP-2', { title: secret }), secret);
    expect(flagCounts(await world.import())).toEqual({ masked: 2 });
    expect((await world.import()).added.records).toBe(0);

    const log = JSON.stringify(await world.records());
    expect(log).toContain('use [REDACTED]');
    expect(log).not.toMatch(/ghp_|hunter2|never imported/);
  });

  it('give transcripts, timings and usage', async () => {
    const { paperclip, run, ledger, ...world } = await withRun();
    await paperclip.work(run);
    await paperclip.logged(run, 'run.phase.timing', { payload: { phase: 'turn', durationMs: 12, outcome: 'ok' } });
    await paperclip.event(run, 'usage.reported', { model: 'm', cumulative: { inputTokens: 5, outputTokens: 2 } });
    await world.import();
    expect((await ledger.getTranscript(run.id)).finalAnswer).toBe('Done.');
    expect((await ledger.getTimings(run.id)).items).toMatchObject([{ name: 'turn', durationMs: 12 }]);
    expect((await ledger.getTask('PAP-1')).usage).toMatchObject({ inputTokens: 5, outputTokens: 2, costUsd: null });

    await paperclip.end(run, 'succeeded', {
      usage_json: { inputTokens: 6, outputTokens: 3, costUsd: 0.5, model: 'm' },
    });
    await world.import();
    expect((await ledger.usage({ by: 'model' })).items).toMatchObject([{ key: 'm', inputTokens: 6, costUsd: 0.5 }]);
  });

  it('arrive in order through pages that their size cuts short', async () => {
    const { paperclip, run, ...world } = await withRun();
    const events = [];
    while (events.length < 7) events.push(await paperclip.event(run, 'item.delta', said('"'.repeat(450_000))));
    expect((await world.import()).flagged).toEqual([]);
    expect((await world.events(run)).map((event) => event.sourcePayloadSha256)).toEqual(events.map(digestOf));
  });

  it('never make a request that the server refuses, at any size or depth', async () => {
    const { paperclip, run, ledger, ...world } = await withRun();
    const nested = (depth: number) => JSON.parse(`${'['.repeat(depth)}${']'.repeat(depth)}`);
    for (const length of [1_000_000, 1_000_001, 2 ** 20])
      await paperclip.logged(run, 'error', { message: '\x01'.repeat(length) });
    for (const depth of [62, 63]) await paperclip.issue(`deep-${depth}`, { unblock_descriptor: nested(depth) });
    await paperclip.issue('long', { description: 'x'.repeat(2 ** 20) });
    expect(flagCounts(await world.import())).toEqual({ too_large: 4, unreadable: 1 });
    expect((await ledger.getTask('long')).title).toBe('Title of long');
    expect((await world.import()).added.records).toBe(0);
  });

  it('are reported when Paperclip slips one in behind those already imported, or removes some', async () => {
    const { paperclip, run, ...world } = await withRun();
    await paperclip.logged(run, 'lifecycle', { seq: 5 });
    await world.import();
    await paperclip.logged(run, 'lifecycle', { seq: 2 });
    await paperclip.logged(run, 'lifecycle', { seq: 5 });
    const report = await world.import();
    expect([report.added.events, flagCounts(report)]).toEqual([1, { events_differ: 1 }]);

    await paperclip.sql('DELETE FROM heartbeat_run_events');
    await paperclip.logged(run, 'lifecycle', { seq: 6 });
    const pruned = await world.import();
    expect([pruned.added.events, flagCounts(pruned)]).toEqual([1, { events_differ: 2 }]);
  });
});

describe("a saved reply of Paperclip's run-events API", () => {
  it('is ingested, with a word on what cannot be checked', async () => {
    const { paperclip, run, cli, ...world } = await withRun();
    const goal = paperclip.envelope(
      run,
      'session.goal.cleared',
      {},
      { schema: 'paperclip.prp.event.v2', schemaVersion: 2 },
    );
    const delta = paperclip.envelope(run, 'item.delta', { ...said('x'), totalTokens: '***REDACTED***' });
    const row = (seq: number, eventType: string, payload) => ({ id: seq, seq, runId: run.id, eventType, payload });
    const reply = [
      row(1, 'lifecycle', null),
      row(2, goal.eventType, { prpEvent: { ...goal, schema: '***REDACTED***', eventType: '***REDACTED***' } }),
      row(3, delta.eventType, { prpEvent: delta }),
    ];
    const text = await cli.text('ingest', cli.file('reply.json', `\ufeff${JSON.stringify(reply, null, 2)}`));
    expect(text).toMatch(/2 committed.*\n.*its digests cannot be checked\.\n.*Left out 1 row with no runner's event/);
    expect((await world.events(run)).flatMap(({ payload }) => payload.prpEvent ?? [])).toEqual([goal, delta]);
  });
});
