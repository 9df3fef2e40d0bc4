import { describe, expect, it } from '@jest/globals';
import { dependencyState } from '../index.js';
import {
  acknowledgeStop,
  ask,
  dependency,
  dependsOn,
  epoch,
  fail,
  failInBootstrap,
  finish,
  given,
  message,
  processStopped,
  running,
  seconds,
  setStatus,
  start,
  stop,
  task,
  wait,
  working,
  workspaceClaimed,
  type Step,
} from '../testing/index.js';

describe('the view', () => {
  it('gives every answer', () => {
    const created = [dependency('done'), task({ workspace: 'repo', parent: 'parent', blockedBy: ['t0'] })];
    const scene = given(
      created,
      workspaceClaimed(1),
      wait(1),
      working(),
      message(),
      ask(),
      processStopped(),
      wait(1),
      fail(),
    );
    expect(scene.view).toEqual({
      rules: 'policy-1',
      assignee: 'coder',
      workspace: 'repo',
      parent: 'parent',
      blockedBy: ['t0'],
      createdAt: epoch,
      status: 'blocked',
      statusVersion: 14,
      statusReason: 'crashed',
      presentation: {
        state: 'waiting_for_user',
        reason: 'question_open',
        since: seconds(1),
        stuck: false,
        evidence: [9],
      },
      retry: { allowed: false, strategy: null, reason: 'governed_gate_pending', evidence: [9] },
      resume: { runId: 'r1', usable: false, reason: 'source_has_no_checkpoint', skipped: [], evidence: [12] },
      next: { actor: 'user', action: 'answer', requestId: 'q1' },
      pendingMessages: 1,
      requests: [{ id: 'q1', kind: 'question', runId: 'r1', revision: 9 }],
      usage: { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null },
      runs: [
        {
          id: 'r1',
          agent: 'coder',
          state: 'failed',
          attempts: 1,
          generation: 1,
          startedAt: seconds(1),
          endedAt: seconds(2),
          stopBasis: null,
          failure: { code: 'crashed', originalCode: 'crashed' },
          finalization: { phase: 'committed', failures: 0, reason: 'run_failed' },
        },
      ],
    });
  });

  it('shows a new task as todo, on the evidence of its creation', () => {
    const { status, statusReason, statusVersion, presentation } = given(task()).view;
    expect([status, statusReason, statusVersion, presentation.evidence]).toEqual(['todo', 'task_created', 1, [1]]);
  });

  it('dates a state from its newest evidence, and only silence from when it began', () => {
    const since = (...history: Step[]) => given(history).view.presentation.since;
    expect([
      since(task(), wait(1), start(), wait(5)),
      since(task(), wait(1), start(), wait(5000)),
      since(task(), start(), wait(1), stop(), acknowledgeStop, wait(1), setStatus('in_progress')),
    ]).toEqual([seconds(1), seconds(1201), seconds(2)]);
  });

  it('shows a run between attempts as not ended', () => {
    const { runs } = given(task(), start(), failInBootstrap()).view;
    expect(runs.map(({ state, endedAt }) => [state, endedAt])).toEqual([['retry_scheduled', null]]);
  });

  it('does not wait for a timer, and cites only what is in the log', () => {
    const { view, log } = given(running, dependsOn('open'), finish(), dependency('done'));
    expect([view.status, view.statusVersion, view.presentation.state, view.presentation.evidence]).toEqual([
      'todo',
      log.length,
      'working',
      [],
    ]);
  });
});

describe('a task, to those that depend on it', () => {
  it.each([
    ['todo', 'open'],
    ['blocked', 'open'],
    ['done', 'done'],
    ['cancelled', 'cancelled'],
  ] as const)('is, when %s, %s', (status, state) => {
    expect(dependencyState(given(task(), setStatus(status)).task)).toBe(state);
  });
});
