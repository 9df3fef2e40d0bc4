import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { collect } from '../../libs/client/src/testing/mock-server.js';
import { type Setting, sharedServer } from './testing/ledger.js';

const data = process.env.RUNLEDGER_CONFORMANCE_DIR;
const path = (name: string) => join(data ?? '', 'paperclip/replay', `${name}.json`);
const read = (name: string) => JSON.parse(readFileSync(path(name), 'utf8'));

(data ? describe : describe.skip)("Paperclip's replay fixtures", () => {
  let setting: Setting;
  beforeAll(async () => void (setting = await sharedServer()));

  it.each([
    ['happy-path', 'done'],
    ['duplicate-event', 'done'],
    ['failed-run', 'blocked'],
    ['semantic-tool-conflict-duplicate-retry', 'done'],
    ['unknown-optional-fields', 'done'],
  ])('%s gives its golden summary, and adds nothing again in either form', async (name, status) => {
    const { me, ledger } = setting();
    const { events, identity } = read(name);
    const golden = read(`golden/${name}.summary`);
    const run = { taskId: identity.issueId, runId: golden.runId, runState: golden.runTerminalState, status };

    expect((await me.json('ingest', path(name))).runs).toEqual([
      { ...run, committed: golden.timelineCount, duplicates: golden.duplicateEventIds.length },
    ]);
    const stored = (await collect(ledger.allRunEvents(run.runId))).flatMap(({ payload }) => payload?.prpEvent ?? []);
    expect(stored).toEqual([...new Map(events.map((event) => [event.sourceEventId, event])).values()]);

    const { revision } = await ledger.getTask(run.taskId);
    const ndjson = me.file('run.ndjson', `\ufeff${events.map((event) => JSON.stringify(event)).join('\r\n\r\n')}`);
    for (const file of [path(name), ndjson]) {
      expect((await me.json('ingest', file)).runs).toEqual([{ ...run, committed: 0, duplicates: events.length }]);
    }
    expect((await ledger.getTask(run.taskId)).revision).toBe(revision);
  });

  it.each([
    [
      'happy-path',
      'Validated fixture. Replay complete.',
      ['assistant_message completed: Validated fixture. Replay complete.'],
    ],
    ['duplicate-event', 'Exactly one projection.', ['assistant_message completed: Exactly one projection.']],
    ['failed-run', null, ['command failed: Command exited with code 1']],
    [
      'semantic-tool-conflict-duplicate-retry',
      null,
      [
        'write_document failed: document_revision_conflict',
        'write_document completed: ok',
        'write_document completed: duplicate',
      ],
    ],
    ['unknown-optional-fields', null, []],
  ])('%s has its transcript, and `task show` gives the three answers', async (name, finalAnswer, lines) => {
    const { me, ledger } = setting();
    const [{ runId, taskId, status }] = (await me.json('ingest', path(name))).runs;
    const page = await ledger.getTranscript(runId);
    expect(page.items.map(({ kind, tool, status, text }) => `${tool?.name ?? kind} ${status}: ${text}`)).toEqual(lines);
    const result = read(name).events.find(({ eventType }) => eventType === 'run.result.proposed')?.payload;
    expect(page).toMatchObject({ finalAnswer, summary: result.summary, artifacts: result.artifacts });
    const answers = new RegExp(`^Status +${status}$.*^Retry +\\S.*^Resume source +\\S`, 'ms');
    expect(await me.text('task', 'show', taskId)).toMatch(answers);
  });

  it.each([
    ['unsupported-required-version', 'version_unsupported'],
    ['semantic-tool-unsupported-required-version', 'native_event_schema_invalid'],
  ])('%s is refused, and leaves no task', async (name, code) => {
    const { me, ledger } = setting();
    const { status, stdout } = await me.run(['ingest', path(name), '--json']);
    expect([status, JSON.parse(stdout).error.code]).toEqual([1, code]);
    await expect(ledger.getTask(read(name).identity.issueId)).rejects.toMatchObject({ code: 'task_not_found' });
  });

  it('source-gap is refused with the number that was expected', async () => {
    const { status, stdout } = await setting().me.run(['ingest', path('source-gap'), '--json']);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).error).toMatchObject({ code: 'native_event_source_gap', expectedSourceSeq: 3, event: 3 });
  });
});
