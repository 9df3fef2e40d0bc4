import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Runledger } from '@runledger/client';
import { startDemo } from '../cli/testing/demo.js';

const policy = (name: string) => `doc/examples/policies/${name}.yaml`;
const incidents = ['lost-session', 'unapplied-result', 'false-review'];

let me, ledger, demo, dataDir, url;
beforeAll(async () => {
  // The demo must leave this database alone, and would fail if it tried it.
  ({ me, ledger, demo, dataDir, url } = await startDemo({ DATABASE_URL: 'postgresql:///none?host=/nonexistent' }));
});

async function recordsOf(task: string) {
  const { revision } = await ledger.getTask(task);
  const records = [];
  for await (const record of ledger.tail({ task })) if (records.push(record) === revision) break;
  return records;
}

describe('the demo', () => {
  it('holds a few dozen tasks, of which the three incidents are stuck', async () => {
    expect((await ledger.listTasks({ limit: 100 })).items).toHaveLength(35);
    const { items } = await ledger.listTasks({ stuck: true });
    expect(items.map(({ id }) => id).reverse()).toEqual(incidents);
  });

  it('replays with no mismatch', async () => {
    expect(await me.json('replay', '--all')).toEqual({ tasks: 35, decisions: expect.any(Number), mismatches: [] });
    expect(await me.text('replay', 'lost-session')).toMatch(/^Replayed \d\d decisions of 1 task: no mismatch\.\n$/);
    expect((await me.run(['replay'])).status).toBe(2);
  });

  it('refuses a folder that holds anything', async () => {
    const { status, stderr } = await me.run(['demo', '--data', dataDir, '--port', '0']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('folder_not_empty')]);
  });
});

describe('explain', () => {
  it('names the guard that failed, those that passed, and what to do', async () => {
    const text = await me.text('explain', 'lost-session');
    expect(text).toMatch(/Resume source +lost-session-3: not usable\n/);
    expect(text).toContain('(skip_disabled)');
    expect(text).toContain('Ruled out first: skip_run_not_failed, skip_work_not_ruled_out,');
    expect(text).toMatch(/on-call +Pressed Retry on run lost-session-2\./);
    expect(text).toContain('| Thanks. Please move the credit notes in the same way.');
    expect(text).toContain('runledger task retry lost-session --run lost-session-3');
  });

  it('goes back to a revision, or to a time as the timeline prints it', async () => {
    const { timeline } = await me.json('explain', 'lost-session');
    const { revision, at } = timeline.find(({ summary }) => summary === 'The status became done.');
    for (const moment of [String(revision), `${at.slice(0, 19)}Z`]) {
      const { task, isCurrent } = await me.json('explain', 'lost-session', '--at', moment);
      expect([task.status, task.revision, task.runs.length, isCurrent]).toEqual(['done', revision, 1, false]);
    }
  });

  it('under other rules gives their answers and the first divergence, and suggests no command', async () => {
    const text = await me.text('explain', 'lost-session', '--rules', policy('fix-1-resume'));
    expect(text).toMatch(/Resume source +lost-session-1, skipping lost-session-3, lost-session-2: usable\n/);
    expect(text).toMatch(/Would be +Admitted the Retry: continue\./);
    expect(text).toContain('What would have followed cannot be known.');
    expect(text).not.toContain('runledger task retry');
  });

  it("keeps users' text as text, in a terminal and in Markdown", async () => {
    const text = '<b>x</b> | [a](http://e.test) `c` *d* _e_ @all #1 \u001b[2J\n# heading';
    await ledger.createTask({ id: 'markup', title: text }, { idempotencyKey: 'markup' });
    await ledger.sendMessage('markup', text);
    expect(await me.text('explain', 'markup')).not.toContain('\u001b');
    const escaped = String.raw`\<b\>x\</b\> \| \[a\](http\://e.test) \`c\` \*d\* \_e\_ \@all \#1 \\u001b\[2J`;
    const lines = (await me.text('explain', 'markup', '--markdown')).split('\n');
    expect(lines[0]).toBe(String.raw`# markup: ${escaped}\\n\# heading`);
    expect(lines.at(-2)).toContain(String.raw`Sent a message.<br>“${escaped}<br>\# heading” |`);
  });

  it.each([
    [['lost-session', '--at', 'yesterday'], 'must be a revision, or a time'],
    [['lost-session', '--at', '99999'], 'revision_not_found'],
    [['lost-session', '--at', '2001-01-01T00:00:00Z'], 'did not exist yet'],
    [['lost-session', '--rules', 'abcdef12'], 'rules_not_found'],
    [['lost-session', '--rules', 'missing.yaml'], 'missing.yaml'],
    [['nothing'], 'task_not_found'],
  ])('refuses %j', async (args, cause) => {
    const { status, stderr } = await me.run(['explain', ...args]);
    expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
  });
});

describe('a saved case', () => {
  const file = () => join(me.home, 'cases/lost-session.case.json');

  it('holds no content, and is not replaced by accident', async () => {
    for (const task of incidents) await me.text('case', 'save', task, '--out', 'cases');
    expect(readFileSync(file(), 'utf8')).not.toMatch(/invoices|credit notes|on-call/);
    expect((await me.run(['case', 'save', 'lost-session', '--out', 'cases'])).stderr).toContain('case_exists');
  });

  it('passes under its own policy, and fails under one that changes its answers', async () => {
    expect(await me.json('rules', 'test', 'cases')).toMatchObject({ passed: 3, failed: 0 });
    const { status, stdout } = await me.run(['rules', 'test', 'cases', '--rules', policy('fix-1-resume')]);
    expect(status).toBe(1);
    expect(stdout).toContain('resume.runId: expected "lost-session-3", but it is "lost-session-1"');
    expect(stdout).toContain('2 of 3 cases passed.');
  });

  it('can be edited to expect the fix, and saved with a BOM and CRLF', async () => {
    const edited = { ...JSON.parse(readFileSync(file(), 'utf8')), expect: { resume: { runId: 'lost-session-1' } } };
    writeFileSync(file(), `\ufeff${JSON.stringify(edited, null, 1).replaceAll('\n', '\r\n')}\r\n\r\n`);
    expect(await me.json('rules', 'test', 'cases', '--rules', policy('fix-1-resume'))).toMatchObject({ failed: 0 });
    expect((await me.run(['rules', 'test', 'cases'])).status).toBe(1);
  });

  it('of a task whose id is no file name stays in its folder, and hides whom a service acted for', async () => {
    const { token } = await ledger.createToken({ role: 'operator', name: 'gateway' });
    await new Runledger({ url, token, onBehalfOf: 'someone@example.com' }).createTask({ id: '../a/b', title: 'T' });
    const saved = await me.json('case', 'save', '../a/b', '--out', 'odd');
    expect(readdirSync(join(me.home, 'odd'))).toEqual([expect.stringMatching(/^_\._a_b-\w{8}\.case\.json$/)]);
    expect(readFileSync(join(me.home, saved.file), 'utf8')).not.toContain('example.com');
    expect(await me.json('rules', 'test', 'odd')).toMatchObject({ passed: 1 });
  });
});

describe('a rule change', () => {
  it('can be tried on chosen tasks and a period', async () => {
    const diff = (...args) => me.json('rules', 'diff', policy('fix-3-failed-status'), ...args);
    expect(await diff('--task', 'false-review')).toMatchObject({ examined: 1, tasks: [{ id: 'false-review' }] });
    const { createdAt } = await ledger.getTask('unapplied-result');
    expect((await diff('--from', createdAt)).tasks.map(({ id }) => id)).toEqual(incidents.slice(1));
    expect(await diff('--to', '2001-01-01')).toMatchObject({ examined: 0, tasks: [], decisions: [] });
  });

  it('takes in all of the second that a period ends on, however late that is', async () => {
    const diff = (...args) =>
      me.json('rules', 'diff', policy('fix-3-failed-status'), '--task', 'false-review', ...args);
    const { decisions } = await diff();
    const shown = `${decisions[0].at.slice(0, 19)}Z`;
    expect((await diff('--from', shown, '--to', shown)).decisions).toEqual(decisions);
    expect((await diff('--to', '9999-12-31T23:59:59-05:00')).decisions).toEqual(decisions);
  });

  it('names the key at fault in a bad policy', async () => {
    const { status, stderr } = await me.run(['rules', 'diff', me.file('bad.yaml', 'resume:\n  window: 0\n')]);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/bad\.yaml: .*resume\.window/)]);
  });

  it.each([
    {
      fix: 'fix-1-resume',
      key: 'resume.skipUnstartedFollowUps',
      tasks: ['lost-session'],
      before: { resume: { runId: 'lost-session-3', usable: false } },
      after: { resume: { runId: 'lost-session-1', usable: true }, retry: { strategy: 'continue' } },
    },
    {
      fix: 'fix-2-saved-result',
      key: 'finalization.retrySavedResult',
      tasks: ['unapplied-result'],
      before: { retry: { allowed: false } },
      after: { retry: { allowed: true, strategy: 'finalize_result' } },
    },
    {
      fix: 'fix-3-failed-status',
      key: 'task.failedRunStatus',
      tasks: ['lost-session', 'false-review'],
      before: { status: 'in_review' },
      after: { status: 'blocked' },
    },
  ])('of $key lists its tasks, and changes their answers but no record', async ({ fix, key, tasks, before, after }) => {
    const [records, rules, work] = [await recordsOf(tasks[0]), await ledger.getRules(), await ledger.listWork()];
    const diff = await me.json('rules', 'diff', policy(fix));
    expect(diff.tasks).toMatchObject(tasks.map((id) => ({ id, causes: [key], before, after })));
    expect(diff.decisions.filter(({ causes }) => causes.includes(key)).map(({ taskId }) => taskId)).toContain(
      tasks.at(-1),
    );
    expect(await ledger.getRules()).toEqual(rules);

    expect(await me.text('rules', 'activate', policy(fix))).toContain(`Through ${key}: ${tasks.length} task`);
    const listed = (await ledger.listTasks({ stuck: true })).items.find(({ id }) => id === tasks[0]);
    expect([await ledger.getTask(tasks[0]), listed]).toMatchObject([after, after]);
    expect([await recordsOf(tasks[0]), await ledger.listWork()]).toEqual([records, work]);

    const at = records.length;
    expect(await ledger.getTask(tasks[0], { rules: rules.id.slice(0, 8) })).toMatchObject(before);
    expect(await ledger.getTask(tasks[0], { at })).toMatchObject(before);
    expect(await ledger.getTask(tasks[0], { at, rules: 'current' })).toMatchObject(after);
  });

  it('is undone by activating the earlier policy, and is refused if another came between', async () => {
    const { items } = await me.json('rules', 'history');
    expect(items.map(({ author }) => author.name)).toEqual([null, 'admin.token', 'admin.token', 'admin.token']);
    const stale = ledger.history.activateRules({ rules: items[0].id, replaces: items[1].id });
    await expect(stale).rejects.toMatchObject({ code: 'rules_changed' });

    await me.text('rules', 'activate', items[0].id.slice(0, 12));
    expect((await ledger.getTask('lost-session')).resume.runId).toBe('lost-session-3');
    expect(await me.text('rules', 'activate', policy('before-fixes'))).toContain('Nothing was changed.');
    await me.text('rules', 'activate', items[3].id);
    expect((await me.json('rules', 'history')).items).toHaveLength(6);
  });

  it('lets the next run resume from the committed one, and all of history still replays', async () => {
    await me.text('task', 'retry', 'lost-session');
    const { start } = await ledger.startRun('lost-session', { agent: 'coder', heartbeatMs: 0 });
    expect(start.resume).toMatchObject({ runId: 'lost-session-1', usable: true });
    expect((await me.json('replay', '--all')).mismatches).toEqual([]);
  });
});

it('the demo leaves nothing behind', async () => {
  expect([(await demo.stop('SIGINT')).status, existsSync(dataDir)]).toEqual([0, false]);
});
