import { describe, expect, it } from '@jest/globals';
import {
  anotherAttempt,
  crashed,
  dependency,
  dependsOn,
  fail,
  finish,
  given,
  inventory,
  message,
  pause,
  requestProcess,
  resume,
  retry,
  running,
  start,
  task,
  voidClaim,
  workspaceClaimed,
  workspaceHeld,
  yielded,
} from '../testing/index.js';

describe('a start', () => {
  it('that is sent again gives the same run, even after its end', () => {
    const scene = given(task(), start());
    expect(scene.when(start()).appends().outcome.repeats).toBe(2);
    expect(scene.given(finish(), message()).when(start()).appends().outcome.repeats).toBe(2);
  });

  it('that is sent again gives the same attempt', () => {
    const scene = given(task(), start(), anotherAttempt).when(start()).appends();
    expect(scene.outcome.repeats).toBe(scene.newest('run.attempt_started').revision);
  });

  it('cannot reuse an id with another body', () => {
    given(running, finish(), message())
      .when(start('r1', { sessionId: 'session-2' }))
      .refuses('run_id_conflict');
  });

  it('names the run before it even when that one was cancelled at the last gate', () => {
    given(task(), start(), pause())
      .when(requestProcess)
      .given(resume(), start('r2'))
      .shows({ stopBasis: 'no_process' });
  });

  it('inherits the highest count of attempts among its automatic reasons', () => {
    given(crashed, inventory(), dependsOn('open'), dependency('done'), start('r2')).shows({ attempts: [1, 2] });
  });
});

describe('a start in a workspace', () => {
  const owed = task({ workspace: 'repo' });

  it('waits, with no failure and the status unchanged, while another task holds it', () => {
    given(owed, workspaceHeld()).when(start()).refuses('workspace_busy').shows({ status: 'todo', runs: [] });
  });

  it('needs a claim', () => {
    given(owed).when(start()).refuses('workspace_claim_lost');
    given(owed, workspaceClaimed(null)).when(start()).refuses('workspace_claim_lost');
  });

  it('uses each claim once', () => {
    const scene = given(owed, workspaceClaimed(4), start(), finish(yielded));
    scene.when(start('r2')).refuses('workspace_claim_lost');
    scene.given(workspaceClaimed(5)).when(start('r2')).expect('run.started r2: gates_open');
  });

  it('keeps its claim for another attempt, and through an ordinary Retry', () => {
    const scene = given(owed, workspaceClaimed(4), start(), anotherAttempt, fail(), workspaceClaimed(5), retry());
    expect(scene.task.workspaceClaim).toBe(4);
  });

  it('cannot use a claim that a contender voided', () => {
    const scene = given(owed, workspaceClaimed(4)).when(voidClaim(4)).appends('workspace.claim_voided');
    scene.when(voidClaim(4)).appends().when(voidClaim(3)).appends();
    scene.when(start()).refuses('workspace_claim_lost');
  });
});
