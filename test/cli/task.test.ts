import { beforeAll, expect, it } from '@jest/globals';
import { until } from '../../libs/client/src/testing/mock-server.js';
import { type Setting, sharedServer, timeless, working } from './testing/ledger.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer()));

it('shows the three answers with their reasons, and a next step that works', async () => {
  const { me, ledger } = setting();
  const run = await working(ledger, 't', { description: 'One\nTwo' });
  await run.report('native.checkpoint_saved', { backend: 'b', driver: 'd', providerSessionId: 'p', cursor: '4' });
  await run.fail('disk_full');

  const shown = await me.text('task', 'show', 't');
  expect(timeless(shown)).toMatchInlineSnapshot(`
   "t: Title of t
     | One
     | Two

   Status  blocked
                  The run failed with disk_full.
   State  failed, stuck since TIME (AGO)
   Retry  allowed: continue
                  Retry continues the provider session. (resume_source_usable)
   Resume source  t-run: usable
                  It is the newest run with provider progress, and it saved a checkpoint. (source_checkpointed)
   Next  A person retries it.
                  runledger task retry t --run t-run

   Assignee  coder
   Usage  0 tokens in, 0 out

   RUN  AGENT  STATE  ATTEMPTS  STARTED  FINALIZATION  FAILURE
   t-run  coder  failed  1  TIME  committed  disk_full
   "
  `);
  expect(await me.json('task', 'show', 't')).toEqual(await ledger.getTask('t'));
  expect((await me.shell(/runledger .*/.exec(shown)?.[0] ?? '')).stdout).toBe(
    'A Retry of t was admitted. The next run continues the provider session. (continue)\n',
  );
  expect(await me.json('task', 'retry', 't')).toMatchObject({ strategy: 'continue', coalesced: true });
});

it("keeps users' text from steering the terminal or adding a line", async () => {
  const { me } = setting();
  const title = 'x\x1b[2J\x9b\nStatus done';
  await me.text('task', 'create', title, '--id', 't', '--description', title);
  expect((await me.text('task', 'show', 't')).split('\n').slice(0, 4)).toEqual([
    't: x\\u001b[2J\\u009b\\nStatus done',
    '  | x\\u001b[2J\\u009b',
    '  | Status done',
    '',
  ]);
  expect((await me.json('task', 'show', 't')).title).toBe(title);
});

it('creates and edits a task', async () => {
  const { me, ledger } = setting();
  for (const id of ['a', 'b', 'c']) await ledger.createTask({ id, title: id });
  const flags = [
    '--assignee',
    'coder',
    '--workspace',
    'w',
    '--parent',
    'c',
    '--blocked-by',
    'a',
    '--criterion',
    'tests',
  ];
  const { id, ...created } = await me.json('task', 'create', 'Title', ...flags);
  expect(created).toMatchObject({ title: 'Title', assignee: 'coder', workspace: 'w', parent: 'c', blockedBy: ['a'] });

  const edit = (...more: string[]) => me.json('task', 'edit', id, ...more);
  expect(await edit('--add-dependency', 'b', '--unassign')).toMatchObject({ assignee: null, blockedBy: ['a', 'b'] });
  expect((await me.run(['task', 'edit', id, '--drop-dependency', 'c'])).status).toBe(1);
  await edit('--drop-dependency', 'a', '--drop-dependency', 'b', '--assignee', 'other');
  expect((await ledger.startRun(id, { agent: 'other', heartbeatMs: 0 })).start.task.criteria).toEqual([
    { id: 'tests' },
  ]);
});

it('sends a message once for a key, and reads one from standard input', async () => {
  const { me, ledger } = setting();
  await ledger.createTask({ id: 't', title: 'x', assignee: 'coder' });
  const send = () => me.json('task', 'message', 't', 'first', '--key', 'k');
  expect([(await send()).duplicate, (await send()).duplicate]).toEqual([false, true]);
  const { stdout } = await me.run(['task', 'message', 't', '-'], { input: 'two\nlines' });
  expect(stdout).toMatch(/^Next +A controller starts a run\.$/m);
  expect((await me.run(['task', 'message', 't', '-'])).status).toBe(2);
  const { start } = await ledger.startRun('t', { agent: 'coder', heartbeatMs: 0 });
  expect(start.messages.map(({ body }) => body)).toEqual(['first', 'two\nlines']);
});

it('answers questions and approvals, and does not guess between two', async () => {
  const { me, ledger } = setting();
  const run = await working(ledger, 't');
  run.write('runtime_request.created', { request: { requestId: 'q', type: 'input', prompt: 'Which one?' } });
  run.write('runtime_request.created', { request: { requestId: 'a', type: 'permission', prompt: 'Deploy?' } });
  await run.events.flush();

  expect(await me.text('task', 'show', 't')).toContain(
    'Open question q\n  | Which one?\n\nOpen approval a\n  | Deploy?',
  );
  expect((await me.run(['task', 'answer', 't', 'Blue'])).stderr).toContain('Several requests are open: q, a.');
  const changed = await me.text('task', 'answer', 't', 'Blue', '--request', 'q');
  expect(changed).toContain('runledger task answer t --request a --approve');
  await me.text('task', 'answer', 't', '--deny');
  expect((await ledger.heartbeat(run.id, { generation: 1 })).answers).toMatchObject([
    { requestId: 'q', body: 'Blue' },
    { requestId: 'a', approved: false },
  ]);
});

it('stops, pauses and resumes', async () => {
  const { me, ledger } = setting();
  const run = await working(ledger, 't');
  expect((await me.json('task', 'stop', 't')).presentation.reason).toBe('stop_requested');
  await run.report('run.stop_acknowledged', {});
  expect((await me.json('task', 'pause', 't')).presentation.reason).toBe('task_paused');
  expect((await me.json('task', 'resume', 't')).presentation.state).toBe('resolved');
});

it('follows a task until it is interrupted', async () => {
  const { me, ledger } = setting();
  await ledger.createTask({ id: 't', title: 'Title' });
  const tail = me.start(['tail', 't']);
  await until(() => tail.output.stdout !== '');
  await ledger.sendMessage('t', 'Hello\nthere');
  await until(() => tail.output.stdout.includes('Hello'));
  const { status, stdout } = await tail.stop('SIGINT');
  expect([status, timeless(stdout)]).toMatchInlineSnapshot(`
   [
     0,
     "TIME  t#1  -  task.created  Title
   TIME  t#2  -  task.stuck  cause=task_unassigned reason=task_unassigned state=waiting_for_user status=todo
   TIME  t#3  -  task.message_sent  Hello\\nthere
   ",
   ]
  `);
});

it('issues, lists and revokes a token, in the tenant that was chosen', async () => {
  const { me, ledger, tenant } = setting();
  await ledger.createTask({ id: 't', title: 'x' });
  const secret = (await me.text('token', 'create', '--name', 'reader', '--role', 'auditor', '--days', '1')).trim();
  const asReader = async (...args: string[]) => (await me.run(args, { env: { RUNLEDGER_TOKEN: secret } })).status;
  expect([await asReader('task', 'show', 't'), await asReader('task', 'stop', 't')]).toEqual([0, 1]);

  const row =
    timeless(await me.text('token', 'list'))
      .split('\n')
      .find((line) => line.endsWith('reader')) ?? '';
  const [id, ...rest] = row.split('  ');
  expect(rest).toEqual(['auditor', tenant, 'TIME', 'expires TIME', 'reader']);
  await me.text('token', 'revoke', id);
  expect(await asReader('task', 'show', 't')).toBe(1);
});
