// Opt in with RUNLEDGER_TEST_PAPERCLIP=1. It installs Paperclip's packages: see testing/published.ts.
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { createDatabase } from '../support/postgres.js';
import { flagCounts, harness, unwrapped } from './testing/harness.js';
import { exhaustedFinalization, retryLoop } from './testing/incidents.js';
import { doneResult, terminal } from './testing/paperclip.js';
import { installPaperclip, paperclipVersion } from './testing/published.js';

const script = (name: string) => new URL(`./testing/${name}-published.js`, import.meta.url);

const awkward = [
  { text: 'vite \0virtual:module' },
  { text: 'a literal \\u0000, and a real \0', ['key\0']: 1 },
  { text: 'a literal \\u0000 alone', $paperclipRunEventJsonV1: 'deeper down' },
  { text: '～😀é\u2028', 10: 1e21, 2: 0.1, '😀': 1.5e-7, '～': [null, {}], totalTokens: 7, version: '1.2.3' },
];

(process.env.RUNLEDGER_TEST_PAPERCLIP ? describe : describe.skip)(`Paperclip ${paperclipVersion} as published`, () => {
  const { setUp, destination } = harness();
  let world, written, served, report;

  beforeAll(async () => {
    const published = await installPaperclip();
    const url = await createDatabase();
    await published.run(script('migrate'), url);
    world = await setUp('', url);
    const { paperclip, cli } = world;
    written = [];
    for (const writer of ['port', 'coordinator']) {
      const run = await paperclip.run(await paperclip.issue(`PAP-${written.length + 1}`));
      await paperclip.coordinator(run, 'observed');
      const event = (type, payload, more?) => paperclip.envelope(run, type, payload, more);
      const delta = (payload, more?) =>
        event('item.delta', { kind: 'agentMessage', ...payload }, { itemId: 'a', ...more });
      const v2 = { schema: 'paperclip.prp.event.v2', schemaVersion: 2 };
      const goal = { schema: 'paperclip.session_goal.cleared.v1', goal: null, workingNow: false };
      const events = [
        { eventType: 'lifecycle', message: 'run started', payload: { path: '\0entry', $paperclipRunEventJsonV1: 1 } },
        event('session.started', { providerSessionId: 'thread-1' }),
        event('turn.started', { status: 'inProgress' }, { unknownField: { kept: true } }),
        ...awkward.map((payload) => delta(payload)),
        ...(writer === 'port' ? [event('session.goal.cleared', goal, v2)] : []),
        ...Array.from({ length: 1100 }, (_, index) => delta({ text: `word ${index}` })),
        event('run.result.proposed', doneResult()),
        // Only this writer stores a gap, and the control plane's events.
        ...(writer === 'port' ? [event('run.terminal', terminal, { sourceKind: 'control_plane', sourceSeq: 2 })] : []),
      ];
      written.push({ writer, run, events, completion: { result: doneResult(), terminal, turnId: 'turn-1' } });
    }
    served = await published.run(script('write'), url, join(cli.home, cli.file('runs.json', JSON.stringify(written))));
    await retryLoop(paperclip);
    await exhaustedFinalization(paperclip, 'PAP-413', 'old');
    await exhaustedFinalization(paperclip, 'PAP-414', 'counted');
    report = await cli.json('import', 'paperclip', url);
  }, 900_000);

  it('finds every column, and flags only the gap that was left', () => {
    expect([report.lacks, flagCounts(report)]).toEqual([[], { gap: 1 }]);
  });

  it.each([
    [0, /^[\da-f]{64}$/],
    [1, /^sha256:[\da-f]{64}$/],
  ])('reproduces every event and digest of writer %d', async (index, spelling) => {
    const { run, events } = written[index];
    const rows = await world.paperclip.sql('SELECT * FROM heartbeat_run_events WHERE run_id = $1 ORDER BY seq', run.id);
    expect(rows[1].source_payload_sha256).toMatch(spelling);
    expect(rows.filter(({ payload }) => '$paperclipRunEventJsonV1' in payload)).toHaveLength(3);

    const imported = await world.events(run);
    expect(imported.map(({ payload }) => payload.prpEvent ?? payload)).toEqual(
      events.map((event) => (event.schema ? event : event.payload)),
    );
    expect(imported.map((event) => [event.sourcePayloadSha256, event.createdAt])).toEqual(
      rows.map((row) => [row.source_payload_sha256?.slice(-64) ?? null, row.created_at.toISOString()]),
    );
  });

  it('names the stuck tasks', async () => {
    const text = unwrapped(await world.cli.text('tasks', '--stuck'));
    expect(text).toMatch(/native_controller_recovery_unsupported:metadata_format.* PAP-412 .*should resume from run/);
    for (const task of ['PAP-413', 'PAP-414'])
      expect(text).toMatch(
        new RegExp(`native_finalization_retry_exhausted.* ${task} .*press Retry to apply that result`),
      );
  });

  it('adds nothing the second time', async () => {
    expect((await world.import()).added.records).toBe(0);
  });

  it("ingests a reply that went through Paperclip's own redaction", async () => {
    const { cli } = destination(world.paperclip);
    const [{ run, events }] = written;
    const reply = served.filter(({ runId }) => runId === run.id).slice(0, -1);
    expect(reply.some(({ payload }) => payload.prpEvent?.eventType === '***REDACTED***')).toBe(true);
    expect(await cli.json('ingest', cli.file('reply.json', JSON.stringify(reply)))).toMatchObject({
      committed: events.length - 2,
      skipped: 1,
      digestsChecked: false,
    });
  });
});
