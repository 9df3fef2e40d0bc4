import { beforeAll, expect, it } from '@jest/globals';
import { type Setting, sharedServer, timeless, working } from './testing/ledger.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer()));

it('lists tasks, newest first, and gives the command for the next page', async () => {
  const { me, ledger } = setting();
  expect(await me.text('tasks')).toBe('No task was found.\n');
  await (await working(ledger, 'broken')).fail('disk_full');
  await working(ledger, 'busy');
  await ledger.createTask({ id: 'new', title: 'Two\nlines' });

  const first = await me.text('tasks', '--limit', '2');
  const [rows, command] = first.split('\nMore: ');
  expect(timeless(rows + (await me.shell(command)).stdout)).toMatchInlineSnapshot(`
   "TASK  STATUS  STATE  SINCE  ASSIGNEE  RETRY  TITLE
   new  todo  waiting_for_user  AGO  -  no  Two\\nlines
   busy  in_progress  working  AGO  coder  no  Title of busy
   TASK  STATUS  STATE  SINCE  ASSIGNEE  RETRY  TITLE
   broken  blocked  failed  AGO  coder  yes  Title of broken
   "
  `);
  expect((await me.json('tasks', '--status', 'blocked')).items.map(({ id }) => id)).toEqual(['broken']);
});

it('groups stuck tasks by cause, and each command that it gives frees its task', async () => {
  const { me, ledger } = setting();
  const awkward = `-it's $(echo "x") & more`;
  for (const id of ['failed', awkward]) await (await working(ledger, id)).fail('disk_full');
  await ledger.createTask({ id: 'unassigned', title: 'Nobody has it' });

  const unproven = await working(ledger, 'unproven');
  await unproven.report('native.process_start_requested', {});
  await unproven.fail('runner_lost', { released: false });

  for (const id of ['dropped', 'other']) await ledger.createTask({ id, title: id, assignee: 'coder' });
  await ledger.createTask({ id: 'dependent', title: 'Waits', assignee: 'coder', blockedBy: ['other', 'dropped'] });
  await ledger.editTask('dropped', { status: 'cancelled' });

  await (await working(ledger, 'review')).finish({ summary: 'Look', disposition: 'needs_review' });
  await ledger.createTask({ id: 'parked', title: 'Parked', assignee: 'coder' });
  await ledger.editTask('parked', { status: 'blocked' });

  const shown = await me.text('tasks', '--stuck');
  expect(timeless(shown)).toMatchInlineSnapshot(`
   "The run failed with disk_full.
   2 tasks, stuck since TIME (AGO)

     -it's $(echo "x") & more  AGO  Title of -it's $(echo "x") & more
       runledger task retry --run='-it'\\''s $(echo "x") & more-run' -- '-it'\\''s $(echo "x") & more'

     failed  AGO  Title of failed
       runledger task retry failed --run failed-run

   The task has no assignee. Assign it to an agent. (task_unassigned)
   1 task, stuck since TIME (AGO)

     unassigned  AGO  Nobody has it
       runledger task edit unassigned --assignee AGENT

   Nothing proves that the last run has stopped. Have its controller report the stop, or check and attest it. (process_stop_unproven)
   1 task, stuck since TIME (AGO)

     unproven  AGO  Title of unproven
       runledger task attest unproven --run unproven-run --reason REASON

   A dependency was cancelled, so it will never be done. Remove it, or reopen it. (dependency_cancelled)
   1 task, stuck since TIME (AGO)

     dependent  AGO  Waits
       runledger task edit dependent --drop-dependency dropped

   The agent asked a person to look. (actionable_attention_pending)
   1 task, stuck since TIME (AGO)

     review  AGO  Title of review
       runledger task message review TEXT

   A person set the status. (status_changed_by_user)
   1 task, stuck since TIME (AGO)

     parked  AGO  Parked
       runledger task edit parked --status todo
   "
  `);

  const commands = [...(shown.match(/^ +runledger .*/gm) ?? [])];
  for (const line of commands) {
    const outcome = await me.shell(line.replace('AGENT', 'coder'));
    expect([line, outcome.status, outcome.stderr]).toEqual([line, 0, '']);
    // Attesting is not consent to run again, so it leaves the Retry to the person, and gives its command.
    if (line.includes('attest')) commands.push(...(outcome.stdout.match(/^ +runledger .*/gm) ?? []));
  }
  expect(await me.text('tasks', '--stuck')).toBe('No stuck task was found.\n');
});

it('sums usage, and writes CSV in which no name is a formula', async () => {
  const { me, ledger } = setting();
  const models = { '=1+1': 'small', '@a,"b"': 'small', plain: '-large' };
  for (const [id, model] of Object.entries(models)) {
    const run = await working(ledger, id);
    run.write('usage.reported', { model, cumulative: { inputTokens: 1500, outputTokens: 20, providerCostUsd: 0.1 } });
    await run.finish({ summary: 'Done' });
  }
  expect(await me.text('usage', '--by', 'model')).toMatchInlineSnapshot(`
   "MODEL   INPUT  OUTPUT  CACHE READ  CACHE WRITE     COST
   -large  1,500      20           0            0  $0.1000
   small   3,000      40           0            0  $0.2000

   Total   4,500      60           0            0  $0.3000
   "
  `);
  expect(await me.text('usage', '--csv')).toMatchInlineSnapshot(`
   "task,inputTokens,outputTokens,cacheReadTokens,cacheWriteTokens,costUsd
   "'=1+1",1500,20,0,0,0.1
   "'@a,""b""",1500,20,0,0,0.1
   "plain",1500,20,0,0,0.1
   "
  `);
  expect(await me.text('usage', '--by', 'agent', '--csv')).toMatchInlineSnapshot(`
   "agent,inputTokens,outputTokens,cacheReadTokens,cacheWriteTokens,costUsd
   "coder",4500,60,0,0,0.3
   "
  `);
  expect(await me.text('usage', '--to', '2020-01-01')).toBe('No usage was found.\n');
  expect(await me.run(['usage', '--from', '2027-02-01', '--to', '2027-01-01'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('The period ends before it begins.'),
  });
});
