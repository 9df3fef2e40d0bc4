import { describe, expect, it } from '@jest/globals';
import { describedAt, verdicts } from '../index.js';
import { noUsage } from '../state/usage.js';
import { epoch, given, seconds, session, wait, type Step } from '../testing/index.js';
import {
  blocked,
  coordinator,
  created,
  failed,
  imported,
  logged,
  mirror,
  owner,
  saved,
  seen,
  taskSeen,
  unstarted,
} from '../testing/mirror.js';

const changed = (data: object) => imported('mirror.task_changed', { by: 'system', ...data });
const heard = (data: object, runId = 'r1') => imported('runner.event', data, runId);
const asked = heard({ signal: 'request_opened', requestId: 'q1', kind: 'question' });

describe("a mirror's task", () => {
  it('shows its system, the status as spelt there, and when it was last seen', () => {
    const scene = given(mirror);
    expect(scene.view).toMatchObject({ statusReason: 'task_created', statusVersion: 1, createdAt: epoch });
    scene.given(
      wait(5),
      taskSeen({ sourceStatus: 'backlog', parent: 'epic' }),
      wait(5),
      changed({ assignee: 'writer' }),
    );
    scene.given(created('r1'), wait(5), heard({ signal: 'output' }), wait(-60), imported('mirror.card_seen', {}));
    expect(scene.view).toMatchObject({
      mirror: { system: 'paperclip', status: 'backlog', asOf: seconds(10) },
      status: 'in_progress',
      parent: 'epic',
      assignee: 'writer',
    });
    expect(describedAt(scene.task).revision).toBe(2);
  });

  it.each([
    ['person', 'no_live_path', 'person', 'status_changed_by_user'],
    ['agent', 'no_live_path', 'agent', 'no_live_path'],
    ['system', 'a_code_of_its_own', 'ledger', 'status_mirrored'],
    ['system', undefined, 'ledger', 'status_mirrored'],
  ])('takes a status set by %s for the reason %s as set by %s for %s', (by, theirs, cause, reason) => {
    const { status, statusSetByPerson } = given(mirror, changed({ status: 'in_review', by, reason: theirs })).task;
    expect(status).toEqual({ revision: 2, at: epoch, value: 'in_review', cause, reason });
    expect(statusSetByPerson?.revision).toBe(by === 'person' ? 2 : undefined);
  });

  it('keeps its evidence on the record that first showed a change', () => {
    const now = { status: 'blocked', assignee: 'writer', blockedBy: ['t0'] } as const;
    const { task } = given(mirror, changed(now), taskSeen({ ...now, blockedBy: ['t0'] }), changed({}));
    expect([task.status, task.assigned, task.dependenciesSet].map(({ revision }) => revision)).toEqual([2, 2, 2]);
    expect(task.blockedBy).toEqual(['t0']);
  });

  it('takes the same status anew when a person sets it', () => {
    expect(given(mirror, blocked, changed({ status: 'blocked', by: 'person' })).view.statusVersion).toBe(3);
  });

  it("holds a person's comments as pending until a run is created", () => {
    const comment = (byPerson: boolean) => imported('mirror.commented', { byPerson });
    given(mirror, comment(true), comment(false))
      .shows({ pendingMessages: 1 })
      .given(created('r1'))
      .shows({ pendingMessages: 0 });
  });

  it("closes a run's requests when that run ends, and not when another does", () => {
    given(mirror, created('r0'), created('r1'), asked, seen('r0'))
      .shows({ requests: ['q1'] })
      .given(seen('r1'))
      .shows({ requests: [] });
  });

  it.each([
    ['approval_open', 'answer'],
    ['mirror_shelved', 'set_status'],
  ] as const)('rests for %s, asking a person to %s, unless a run is running', (rest, action) => {
    given(owner, taskSeen({ rest }))
      .shows({ next: { actor: 'user', action } })
      .given(created('r2'))
      .shows({ presentation: 'working: run_in_progress' });
  });
});

describe("a mirror's run", () => {
  const run = (...steps: Step[]) => given(mirror, created('r1'), steps).view.runs[0];

  it('cannot be seen before it was created', () => {
    expect(() => given(mirror, seen('r1'))).toThrow('belongs to a run that never started');
  });

  it('is running, and unfinished as a source, until it has been seen', () => {
    expect(run()).toMatchObject({ id: 'r1', agent: 'coder', state: 'running', attempts: 1, endedAt: null });
    given(owner, created('r2')).shows({ resume: 'not from r2: source_unfinished' });
  });

  it('ends when it is first seen ended, with the attempts that it took', () => {
    expect(run(wait(1), seen('r1', failed), wait(1), seen('r1', { ...failed, attempts: 3 }))).toMatchObject({
      state: 'failed',
      attempts: 3,
      endedAt: seconds(1),
      finalization: { phase: 'committed' },
    });
  });

  it.each([
    [seconds(30), seconds(30)],
    [null, epoch],
  ])('that is queued for %s is due at %s', (dueAt, due) => {
    const scene = given(mirror, created('r1'), seen('r1', { state: 'retry_scheduled', dueAt }));
    expect([scene.run.nextAttempt?.dueAt, scene.run.process.requested]).toEqual([due, null]);
  });

  it('is billed as the other system billed it', () => {
    const usage = { ...noUsage, inputTokens: 7 };
    const scene = given(mirror, created('r1'), seen('r1', { billed: { model: 'model-1', usage } }), seen('r1'));
    expect(scene.run.usage).toEqual([{ day: '2030-01-01', model: 'model-1', usage }]);
  });

  it('keeps its result when a later one cannot be read', () => {
    const { run: saving } = given(
      mirror,
      created('r1'),
      saved('r1'),
      imported('mirror.result_saved', { claim: null }, 'r1'),
    );
    expect([saving.result?.revision, saving.firstRunnerEvent?.revision]).toEqual([3, 3]);
  });

  it('has the tool contract of the run before, until it names its own', () => {
    const scene = given(mirror, created('r1'), seen('r1', { toolContract: 'tools-1' }), created('r2'), seen('r2'));
    expect(scene.run.claim.toolContract).toBe('tools-1');
  });

  it.each([
    ['pending', 'pending', undefined],
    ['retried', 'pending', 'exhausted_finalization_retry'],
    ['retryable_failure', 'retryable_failure', 'finalization_retry_scheduled'],
    ['exhausted', 'terminal_failure', 'native_finalization_retry_exhausted'],
    ['workspace_exhausted', 'terminal_failure', 'native_workspace_sync_out_retry_exhausted'],
    ['committed', 'committed', undefined],
  ] as const)('shows a finalization that is %s there as %s', (finalization, phase, reason) => {
    const scene = given(
      mirror,
      created('r1'),
      seen('r1', { finalizes: true }),
      coordinator('r1', { finalization, failures: 2 }),
    );
    expect(scene.view.runs[0].finalization).toEqual({ phase, reason, failures: 2 });
    expect(scene.view.retry.reason === 'saved_result_retry_admitted').toBe(finalization === 'retried');
  });

  it.each<[string, Step]>([
    [
      'skip_own_checkpoint',
      [seen('r2', { ...unstarted, checkpoint: { ...session, cursor: '8' } }), seen('r2', unstarted)],
    ],
    ['skip_run_had_process', [logged('r2', 'stop'), seen('r2', unstarted)]],
  ])('stays the source for what an earlier record showed: %s', (reason, steps) => {
    const scene = given(owner, created('r2'), steps, coordinator('r2'));
    expect(verdicts(scene.rules, scene.task, scene.context).kept?.reason).toBe(reason);
  });

  it('is not searched behind when it left no trace but may have made progress unseen', () => {
    given(owner, created('r2'), seen('r2', { ...failed, providerWorkStarted: false }))
      .shows({ resume: 'from r1: source_checkpointed' })
      .given(seen('r2', { ...failed, providerWorkStarted: false, unseen: true }))
      .shows({ resume: 'not from r2: source_has_no_checkpoint' });
  });

  it('needs stop proof after work, even if it is said that none began', () => {
    given(mirror, created('r1'), logged('r1', 'work'), seen('r1', unstarted)).shows({
      retry: 'no: process_stop_unproven',
    });
  });
});
