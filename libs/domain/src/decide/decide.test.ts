import { describe, expect, it } from '@jest/globals';
import { engineVersion, isDecision, ledgerAuthor, needsContext, tick, type Observation } from '../index.js';
import {
  around,
  assign,
  claim,
  controller,
  crashed,
  dependency,
  dependsOn,
  finish,
  given,
  message,
  output,
  parentPaused,
  pause,
  running,
  seconds,
  start,
  stop,
  task,
  timer,
  wait,
  yielded,
  type Step,
} from '../testing/index.js';

describe('decide', () => {
  it('refuses everything but creation for a task that does not exist', () => {
    given().when(message()).refuses('task_not_found').when(timer).refuses('task_not_found');
  });

  it('takes a second creation as a repeat of the first', () => {
    expect(given(task()).when(task()).appends().outcome.repeats).toBe(1);
  });

  it('takes no command without a key as a repeat', () => {
    given(task(), stop()).when(stop()).appends('task.stop_requested');
  });

  it('takes a key that was used for one command as used for any other', () => {
    expect(given(task(), pause('key-1')).when(stop('key-1')).appends().outcome.repeats).toBe(2);
  });

  it('records with a decision all that is needed to make it again', () => {
    const scene = given(task(), wait(5));
    const { context } = scene;
    const command = { type: 'run.claimed', author: controller, data: claim('r1') };
    expect(scene.given(start()).newest('task.status_changed')).toEqual({
      type: 'task.status_changed',
      revision: 3,
      at: seconds(5),
      author: { kind: 'ledger', id: 'ledger' },
      data: {
        from: 'todo',
        to: 'in_progress',
        cause: 'ledger',
        reason: 'run_started',
        evidence: [2],
        basis: { rules: 'policy-1', engine: engineVersion, command, context },
      },
    });
  });

  it('first decides what a timer would have, and puts those decisions down to the timer', () => {
    const { records } = given(task(), dependsOn('open'), dependency('done'), start());
    expect(records.filter(isDecision).map(({ type, data }) => [type, data.basis.command.type])).toEqual([
      ['task.dependencies_finished', tick.type],
      ['run.started', 'run.claimed'],
      ['task.status_changed', 'run.claimed'],
    ]);
  });

  it('records nothing for a refused command, not even what a timer would have', () => {
    given(task(), dependsOn('open'), dependency('done'))
      .when(start('r1', { agent: 'writer' }))
      .refuses('task_reassigned');
  });

  it("honours the key of a service's command as it does a person's", () => {
    const sent = message('key-1', controller);
    expect(given(task(), sent).when(sent).appends().outcome.repeats).toBe(2);
  });

  it('does not list a reason as passed when a later row gives it', () => {
    const { proposals } = given(running, stop(), finish(yielded)).outcome;
    expect(proposals.at(-1)?.entry.data).toMatchObject({ reason: 'cancellation_run_only' });
    expect(proposals.at(-1)?.passed).not.toContain('cancellation_run_only');
  });

  it('gives the guards that a decision passed, each but its own reason', () => {
    const { proposals } = given(running, assign('writer'), finish()).outcome;
    expect(proposals.map(({ passed }) => passed)).toEqual([
      [],
      ['stop_requested', 'result_already_persisted'],
      ['terminal_status_preserved'],
    ]);
  });

  it('numbers its records after plain output, which it never reads', () => {
    const scene = given(running, around({ revision: 100_000 }), stop());
    expect(scene.records.map(({ revision }) => revision)).toEqual([100_001, 100_002]);
  });
});

describe('the context', () => {
  const needs = (history: Step, data: Observation, runId = 'r1') =>
    needsContext(given(history).task, { type: 'runner.event', author: controller, runId, attempt: 1, data });

  it('is needed for an event only if it ends the run, is late, or names no run', () => {
    expect([
      needs(running, { signal: 'effect' }),
      needs(running, { signal: 'terminal', state: 'failed' }),
      needs(running, { signal: 'invalid_authority' }),
      needs(crashed, { signal: 'effect' }),
      needs(running, { signal: 'effect' }, 'r9'),
    ]).toEqual([false, true, true, true, true]);
  });

  it('is not needed to void a claim', () => {
    const command = { type: 'workspace.claim_voided', author: ledgerAuthor, data: { claim: 1 } } as const;
    expect(needsContext(given(task()).task, command)).toBe(false);
  });

  it('is not read when it is not needed', () => {
    given(running, parentPaused(true)).when(output).appends('runner.event');
  });
});
