import { describe, expect, it } from '@jest/globals';
import type { Entry } from '@runledger/domain';
import {
  anotherAttempt,
  answer,
  ask,
  awaitsReply,
  begin,
  checkpoint,
  crashed,
  dependency,
  fail,
  failInBootstrap,
  failRetryably,
  finish,
  given,
  inventory,
  message,
  output,
  pause,
  processStopped,
  receipt,
  resume,
  retry,
  running,
  setStatus,
  start,
  task,
  terminal,
  wait,
  yielded,
  type Step,
} from '@runledger/domain/testing/index.js';
import { completePolicy, type PartialPolicy } from '@runledger/protocol';
import { checkTask } from './index.js';

type Forgery = (log: Entry[]) => Entry[];

const isA = (name: string) => (entry: Entry) =>
  entry.type === name || ('signal' in entry.data && entry.data.signal === name);

/** Takes out the newest record of a type, or the newest event with a signal. */
const without =
  (name: string): Forgery =>
  (log) =>
    log.toSpliced(log.findLastIndex(isA(name)), 1);

const changing =
  (name: string, data: object): Forgery =>
  (log) => {
    const index = log.findLastIndex(isA(name));
    return log.with(index, { ...log[index], data: { ...log[index].data, ...data } } as Entry);
  };

function findings(log: Entry[], policy: PartialPolicy = {}): string[] {
  return checkTask(log, () => completePolicy(policy)).map(
    ({ invariant, revision }) => `${invariant} at ${log.find((entry) => entry.revision === revision)?.type}`,
  );
}

const followedUp = [running, finish(awaitsReply), message(), start('r2')];
const resumed = [running, begin(), receipt(), checkpoint(), processStopped(), failRetryably(), wait(30), start()];
const retried = [crashed, retry(), start('r2')];

describe('the checkers', () => {
  it.each<[string, Step, Forgery]>([
    ['single_owner at run.started', followedUp, without('run.finalized')],
    ['single_owner at run.finalized', [running, finish()], (log) => [...log, ...log.filter(isA('run.finalized'))]],
    ['gates_respected at run.started', [task(), pause(), resume(), start()], without('task.resumed')],
    ['gates_respected at run.started', [task(), start()], changing('task.created', { assignee: 'writer' })],
    [
      'gates_respected at run.started',
      [dependency('done'), task(), start()],
      changing('task.created', { blockedBy: ['t9'] }),
    ],
    [
      'gates_respected at run.started',
      [task(), setStatus('in_review'), start()],
      (log) => changing('task.status_changed', { to: 'blocked' })(without('task.status_changed')(log)),
    ],
    ['stop_proved at run.started', retried, without('native.local_process_stopped')],
    ['stop_proved at run.attempt_started', resumed, changing('native.local_process_stopped', { processPid: 7 })],
    ['actions_receipted at run.attempt_started', resumed, without('action_receipted')],
    ['messages_kept at run.started', followedUp, changing('run.started', { directReply: false })],
    ['messages_kept at run.finalized', [running, message(), finish()], changing('run.finalized', { status: 'done' })],
    ['retries_answered at task.status_changed', retried, without('retry.admitted')],
    ['retries_answered at retry.admitted', retried, changing('task.retry_requested', { observedRunId: 'r0' })],
    [
      'generations_fenced at run.failed',
      [task(), start(), anotherAttempt, fail()],
      changing('run.failed', { generation: 1 }),
    ],
    ['generations_fenced at run.attempt_started', resumed, changing('run.attempt_started', { generation: 1 })],
    ['late_events_settle_nothing at run.ended', [running, output, terminal('failed')], without('terminal')],
    ['late_events_settle_nothing at run.finalized', [running, finish()], without('result')],
  ])('pass a true log, and find %s in a forged one (case %#)', (finding, history, forge) => {
    const { log } = given(history);
    expect(findings(log)).toEqual([]);
    expect(findings(forge(log))).toEqual([finding]);
  });

  it.each<[string, Step, PartialPolicy]>([
    ['bounded_runs at run.started', [running, finish(yielded), start('r2')], { task: { maxAutomaticRuns: 0 } }],
    [
      'bounded_attempts at run.attempt_scheduled',
      [task(), start(), failInBootstrap()],
      { provider: { maxAttempts: 1 } },
    ],
  ])('find %s under a stricter policy, and not under an unknown one', (finding, history, policy) => {
    const { log } = given(history);
    expect([findings(log), findings(log, policy), checkTask(log, () => undefined)]).toEqual([[], [finding], []]);
  });

  it('charge a successor with the attempts before it, unless a person asked for it too', () => {
    const successor = [inventory(), wait(30), start('r2'), failInBootstrap()];
    const twoAttempts = { provider: { maxAttempts: 2 } };
    expect(findings(given(crashed, successor).log, twoAttempts)).toEqual(['bounded_attempts at run.attempt_scheduled']);
    expect(findings(given(running, ask(), processStopped(), fail(), answer(), successor).log, twoAttempts)).toEqual([]);
  });
});
