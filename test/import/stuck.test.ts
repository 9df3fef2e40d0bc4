import { beforeAll, describe, expect, it } from '@jest/globals';
import { eventually } from '../support/api.js';
import { flagCounts, harness, unwrapped } from './testing/harness.js';
import { committedOwner, exhaustedFinalization, retryLoop, unstartedFollowUp } from './testing/incidents.js';
import { laterSchema, oldSchema, schema } from './testing/schema.js';

const { setUp } = harness();

describe('the two incidents', () => {
  let world, loop, old, text;
  beforeAll(async () => {
    world = await setUp();
    loop = await retryLoop(world.paperclip);
    old = await exhaustedFinalization(world.paperclip, 'PAP-413', 'old');
    await exhaustedFinalization(world.paperclip, 'PAP-414', 'counted');
    text = await world.cli.text('import', 'paperclip', world.paperclip.url);
  });

  it('are in the closing report and in the list, each with its cause and its way out', async () => {
    const list = await world.cli.text('tasks', '--stuck');
    expect(unwrapped(text)).toContain(unwrapped(list).trim());
    const [first, second] = unwrapped(list).split('The saved result could not be applied.');
    expect(first).toMatch(/^The run failed with native_controller_recovery_unsupported:metadata_format\. .* PAP-412 /);
    expect(first).toContain(`In Paperclip, press Retry, which should resume from run ${loop.owner.id}`);
    expect(second).toMatch(/\(native_finalization_retry_exhausted\) 2 tasks.* PAP-414 .* PAP-413 /);
    expect(second).toContain(`run ${old.run.id} saved its result, so start no new run. In Paperclip, press Retry`);
  });

  it('have the answers that the rules give any task', async () => {
    expect(await world.ledger.getTask('PAP-412')).toMatchObject({
      mirror: { system: 'paperclip', status: 'blocked' },
      retry: { allowed: true, strategy: 'continue' },
      resume: { runId: loop.owner.id, usable: true, skipped: [loop.retry.id, loop.followUp.id] },
      presentation: { since: loop.retry.finished_at },
    });
    for (const task of ['PAP-413', 'PAP-414']) {
      expect(await world.ledger.getTask(task)).toMatchObject({
        status: 'in_review',
        retry: { allowed: true, strategy: 'finalize_result' },
        runs: [{ state: 'succeeded', attempts: 1, finalization: { phase: 'terminal_failure', failures: 3 } }],
      });
    }
  });

  it('are explained with what Paperclip did beside what these rules say', async () => {
    const story = unwrapped(await world.cli.text('explain', 'PAP-414'));
    expect(story).toContain(' succeeded status: done (completion_claim_policy_accepted) coordinator: terminal_failure');
    expect(story).toContain('after automatic_finalization_backoff, automatic_finalization_backoff.');
    const { comparison } = await world.ledger.history.explainTask('PAP-412');
    expect(
      comparison.map(({ mirrored, opinion }) => [mirrored.decision?.status, opinion.status, opinion.differs]),
    ).toEqual([
      ['done', 'done', false],
      [undefined, 'blocked', false],
      [undefined, 'blocked', false],
    ]);
  });

  it("can be seen as they stood at Paperclip's own times", async () => {
    const at = async (time: string) => {
      const { status, runs } = (await world.ledger.history.explainTask('PAP-412', { at: time })).task;
      return [status, ...runs.map(({ state }) => state)];
    };
    expect(await at(loop.issue.created_at)).toEqual(['todo']);
    expect(await at(loop.owner.created_at)).toEqual(['in_progress', 'running']);
    expect(await at(loop.owner.finished_at)).toEqual(['done', 'succeeded']);
    expect(await at(loop.followUp.finished_at)).toEqual(['todo', 'succeeded', 'failed']);
  });

  it('label what Paperclip overwrites as snapshots', async () => {
    const origins = (await world.records()).map(
      ({ header }) => `${header.origin.kind} ${header.origin.ref.split('/')[0]}`,
    );
    expect(new Set(origins.filter((origin) => origin.startsWith('snapshot')))).toEqual(
      new Set(
        ['issues', 'heartbeat_runs', 'native_run_finalizations', 'issue_recovery_actions'].map(
          (table) => `snapshot ${table}`,
        ),
      ),
    );
  });

  it('replay and audit cleanly, and serve as a rule diff and a case', async () => {
    const { cli } = world;
    const policy = cli.file(
      'policy.yaml',
      'resume: { skipUnstartedFollowUps: false }\nfinalization: { retrySavedResult: false }',
    );
    const [replay, diff, audit] = await Promise.all([
      world.ledger.history.replay(),
      cli.json('rules', 'diff', policy),
      cli.run(['audit']),
      cli.text('case', 'save', 'PAP-412', '--out', 'cases'),
    ]);
    expect(replay).toEqual({ tasks: 3, decisions: 0, mismatches: [] });
    expect(audit).toMatchObject({ status: 0 });
    expect(diff.tasks.map(({ id, after }) => [id, after.retry.strategy, after.resume.usable])).toEqual([
      ['PAP-412', 'fresh_session', false],
      ['PAP-413', null, true],
      ['PAP-414', null, true],
    ]);
    const tests = await Promise.all(
      [[], ['--rules', policy]].map((more) => cli.run(['rules', 'test', 'cases', ...more])),
    );
    expect(tests.map(({ status }) => status)).toEqual([0, 1]);
  });

  it('refuse every command', async () => {
    const { ledger, paperclip } = world;
    const refused = [
      ledger.retryTask('PAP-412', loop.retry.id),
      ledger.sendMessage('PAP-412', 'Go on.'),
      ledger.editTask('PAP-412', { status: 'todo' }),
      ledger.pauseTask('PAP-412'),
      ledger.createTask({ id: 'PAP-412', title: 'Mine' }),
      ledger.startRun('PAP-412', { agent: 'Acme coder' }),
      ledger.appendEvents(loop.retry.id, [paperclip.envelope(loop.retry, 'turn.started', {})]),
    ];
    const codes = await Promise.all(refused.map((command) => command.catch(({ code }) => code)));
    expect(codes).toEqual(refused.map(() => 'task_is_mirror'));
  });

  it('come unstuck at the next import, once Paperclip has moved on', async () => {
    const { paperclip, ledger } = world;
    await paperclip.run(loop.issue, { status: 'queued' });
    await paperclip.setStatus(loop.issue, 'todo');
    const history = [{ kind: 'exhausted_finalization_retry' }];
    await paperclip.update('native_run_finalizations', old.coordinator, {
      phase: 'arbitrating',
      recovery_history: history,
    });
    await world.import();
    expect((await ledger.getTask('PAP-413')).presentation).toMatchObject({
      state: 'working',
      step: 'finishing_recovery',
    });
    expect((await ledger.getTask('PAP-412')).next).toEqual({ actor: 'controller', action: 'start_run' });
    await eventually(async () =>
      expect((await ledger.listTasks({ stuck: true })).items).toMatchObject([{ id: 'PAP-414' }]),
    );
    expect(await ledger.listWork()).toEqual({ items: [] });
    expect((await world.records()).filter(({ header }) => !header.origin)).toEqual([]);
  });
});

describe('a follow-up that may have made progress', () => {
  const profile = (run, more) => ({ runner_profile_json: { ...run.runner_profile_json, ...more } });
  const signs = {
    skip_run_had_process: (paperclip, run) => paperclip.update('heartbeat_runs', run, { process_pid: 4242 }),
    skip_run_had_events: (paperclip, run) => paperclip.logged(run, 'session.started'),
    'skip_run_had_events ': (paperclip, run) => paperclip.result(run, { schema_status: 'rejected' }),
    skip_controller_checkpoint: (paperclip, run) => paperclip.insert('native_runner_checkpoints', { run_id: run.id }),
    skip_work_not_ruled_out: (paperclip, run) => paperclip.update('heartbeat_runs', run, { result_json: {} }),
    skip_run_not_released: (paperclip, run) =>
      paperclip.update('native_run_finalizations', run.coordinator, { controller_pid: 7 }),
    skip_other_session: (paperclip, run) => paperclip.checkpoint(run, null, { providerSessionId: 'another' }),
    skip_own_checkpoint: (paperclip, run) => paperclip.checkpoint(run, { sourceSeq: 1 }),
    skip_evidence_unseen: (paperclip, run) =>
      paperclip.update('heartbeat_runs', run, profile(run, { nativeControllerRecovery: {} })),
  };

  it('stays the resume source, for each sign of it in a later schema', async () => {
    const { paperclip, ledger, ...world } = await setUp(laterSchema);
    const expected = [];
    for (const [reason, sign] of Object.entries(signs)) {
      const { issue } = await committedOwner(paperclip, `PAP-${expected.length}`);
      const run = await unstartedFollowUp(paperclip, issue, 'It failed.');
      await sign(paperclip, run);
      expected.push([run.id, reason.trim()]);
    }
    expect((await world.import()).lacks).toEqual([]);
    const explained = await Promise.all(expected.map((_, index) => ledger.history.explainTask(`PAP-${index}`)));
    expect(explained.map(({ task, grounds }) => [task.resume.runId, grounds.kept.reason])).toEqual(expected);
  });

  it('stays the resume source when the schema cannot show its process', async () => {
    const { paperclip, ledger, ...world } = await setUp(`${schema}; ALTER TABLE heartbeat_runs DROP process_pid`);
    const { retry } = await retryLoop(paperclip);
    expect((await world.import()).lacks).toEqual(['heartbeat_runs.process_pid']);
    const { task, grounds } = await ledger.history.explainTask('PAP-412');
    expect([task.resume.runId, grounds.kept.reason]).toEqual([retry.id, 'skip_evidence_unseen']);
    expect(task.retry).toMatchObject({ allowed: false, reason: 'process_stop_unproven' });
  });
});

describe('other tasks', () => {
  it('are stuck only when something is wrong', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const failing = async (id: string, ...events: [string, object?][]) => {
      const run = await paperclip.run(await paperclip.issue(id, { status: 'in_progress' }));
      for (const [type, more] of [['native.process_start_requested'], ...events])
        await paperclip.logged(run, type, more);
      await paperclip.end(run, 'failed', { error_code: 'crashed' });
      return run;
    };
    const running = async (id: string, lease: string) =>
      paperclip.coordinator(await paperclip.run(await paperclip.issue(id)), 'observed', { lease_expires_at: lease });
    const blockedBy = async (id: string, status: string) => {
      const [blocker, issue] = [await paperclip.issue(`${id}-blocker`, { status }), await paperclip.issue(id)];
      await paperclip.insert('issue_relations', { issue_id: blocker.id, related_issue_id: issue.id, type: 'blocks' });
    };
    await paperclip.issue('backlog', { status: 'backlog', assignee_agent_id: null });
    await paperclip.issue('human', { status: 'in_review', assignee_agent_id: null, assignee_user_id: 'user-1' });
    await paperclip.issue('nobody', { assignee_agent_id: null });
    const asked = await paperclip.issue('asked', { status: 'in_review' });
    await paperclip.insert('issue_thread_interactions', {
      issue_id: asked.id,
      kind: 'ask_user_questions',
      status: 'pending',
    });
    await failing('stopped', ['native.local_process_stopped']);
    await failing('unproven');
    await failing('vouching', ['native.local_process_stopped', { source_event_id: 'from the runner' }]);
    await paperclip.coordinator(await failing('retrying'), 'retryable_failure', { next_attempt_at: '2999-01-01Z' });
    await running('leased', '2999-01-01Z');
    await running('abandoned', '2026-11-02Z');
    await blockedBy('waiting', 'todo');
    await blockedBy('dead-end', 'cancelled');
    await world.import();

    const ids = 'backlog human nobody asked stopped unproven vouching retrying leased abandoned waiting dead-end';
    const views = await Promise.all(ids.split(' ').map((id) => ledger.getTask(id)));
    expect(views.map(({ id, presentation: { reason, stuck } }) => `${id}: ${reason}${stuck ? ', stuck' : ''}`)).toEqual(
      [
        'backlog: mirror_shelved',
        'human: mirror_with_person',
        'nobody: task_unassigned, stuck',
        'asked: question_open',
        'stopped: crashed, stuck',
        'unproven: process_stop_unproven, stuck',
        'vouching: process_stop_unproven, stuck',
        'retrying: mirror_queued',
        'leased: run_in_progress',
        'abandoned: controller_silent, stuck',
        'waiting: dependencies_blocked',
        'dead-end: dependency_cancelled, stuck',
      ],
    );
  });

  it('are listed as stuck once their blocker is cancelled, though their own rows are unchanged', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const [issue, blocker] = [await paperclip.issue('PAP-1'), await paperclip.issue('PAP-2')];
    await paperclip.insert('issue_relations', { issue_id: blocker.id, related_issue_id: issue.id, type: 'blocks' });
    await world.import();
    expect((await ledger.stuckCauses()).items).toEqual([]);
    await paperclip.setStatus(blocker, 'cancelled');
    await world.import();
    await eventually(async () =>
      expect((await ledger.stuckCauses()).items).toMatchObject([{ reason: 'dependency_cancelled' }]),
    );
  });

  it('show where these rules would have decided otherwise', async () => {
    const { paperclip, ledger, ...world } = await setUp();
    const issue = await paperclip.issue('PAP-1');
    const run = await paperclip.run(issue);
    await paperclip.comment(issue, 'Also do the other thing.');
    await paperclip.decide(issue, run, await paperclip.work(run), 'done', 'completion_claim_policy_accepted');
    await paperclip.end(run, 'succeeded');
    await world.import();
    expect((await ledger.history.explainTask('PAP-1')).comparison).toMatchObject([
      {
        mirrored: { decision: { status: 'done' } },
        opinion: { status: 'in_progress', reason: 'input_pending', differs: true },
      },
    ]);
  });

  it('come from a schema that is older than the native runner', async () => {
    const { paperclip, ledger, ...world } = await setUp(oldSchema);
    const run = await paperclip.legacyRun(await paperclip.issue('PAP-1', { status: 'in_progress' }));
    for (const type of ['lifecycle', 'adapter.invoke', 'error']) await paperclip.logged(run, type, { seq: 1 });
    await paperclip.end(run, 'timed_out', { error_code: 'timeout', signal: 'SIGTERM' });
    const report = await world.import();
    expect(report.lacks).toEqual(expect.arrayContaining(['native_run_finalizations', 'heartbeat_runs.runtime_mode']));
    expect([report.added.events, flagCounts(report)]).toEqual([3, {}]);
    expect(await ledger.getTask('PAP-1')).toMatchObject({
      presentation: { state: 'failed', reason: 'timeout' },
      retry: { strategy: 'fresh_session' },
      resume: { reason: 'source_legacy' },
    });
  });
});
