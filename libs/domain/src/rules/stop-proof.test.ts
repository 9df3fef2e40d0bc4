import { describe, expect, it } from '@jest/globals';
import { workspaceHolder } from './stop-proof.js';
import {
  attach,
  attest,
  checkpoint,
  crashed,
  dependency,
  dependsOn,
  environmentReleased,
  exhausted,
  fail,
  failRetryably,
  failsAndBlocks,
  finalizing,
  finish,
  given,
  identify,
  message,
  processStopped,
  requestProcess,
  running,
  start,
  starts,
  task,
  terminal,
  timer,
  turn,
  wait,
  working,
  type Step,
} from '../testing/index.js';

const remote = [task(), working('r1', { placement: 'remote' })];
const nextRunAfter = (...history: Step[]) => given(history, message()).when(start('r2'));

describe('stop proof', () => {
  it.each<[string, string, Step]>([
    ['a stop that matches the identity', 'proved', [running, processStopped(), fail()]],
    ['a stop reported after the failure', 'proved', [running, fail(), processStopped()]],
    ['the release of a remote environment', 'proved', [remote, environmentReleased, fail()]],
    ['a stop after a warm runner attached', 'proved', [running, attach, processStopped(), fail()]],
    ['a stop that a late attach follows', 'proved', [crashed, attach]],
    ['an attestation', 'attested', [running, fail(), attest()]],
    ['success', 'succeeded', [running, finish()]],
    ['a run with no start request', 'no_process', [task(), start(), turn, fail()]],
  ])('%s lets the next run start, on the basis %s', (_, stopBasis, history) => {
    expect(nextRunAfter(history).expect(...starts('r2')).run.stopBasis).toBe(stopBasis);
  });

  it.each<[string, Step]>([
    ['no stop', running],
    ['a stop on another host', [running, processStopped({ host: 'host-2' })]],
    ['a stop of another pid', [running, processStopped({ processPid: 200 })]],
    ['a stop of another process group', [running, processStopped({ processGroupId: 200 })]],
    ['a stop with no identity to match', [task(), start(), requestProcess, processStopped()]],
    ['a stop before a new start request', [running, processStopped(), requestProcess]],
    ['a stop of the ids from before a new start request', [running, requestProcess, processStopped()]],
    ['a stop before a new identity', [running, processStopped(), identify()]],
    ['a stop before a warm runner attached', [running, processStopped(), attach]],
    ['a warm runner with no start request', [task(), start(), attach]],
    ["a remote run's pids", [remote, processStopped()]],
    ['the release of an environment, for a local run', [running, environmentReleased]],
    ['a release before a new start request', [remote, environmentReleased, requestProcess]],
  ])('%s proves nothing', (_, history) => {
    nextRunAfter(history, fail()).refuses('process_stop_unproven');
  });

  it('an attestation counts only until a process is next identified', () => {
    nextRunAfter(running, attest(), identify()).refuses('process_stop_unproven');
  });

  it('an attestation ends a live run failed', () => {
    given(running)
      .when(attest())
      .expect(...failsAndBlocks('failure_not_retryable'))
      .shows({ presentation: 'failed: stop_attested' });
  });

  it('an attestation must name a run of the task', () => {
    given(running).when(attest('r9')).refuses('run_not_found');
  });

  it.each<[string, Step]>([
    ['a proof', processStopped()],
    ['an attestation', attest()],
  ])('%s lifts no block and owes no run', (_, step) => {
    given(running, checkpoint(), failRetryably()).when(step).expect().when(start('r2')).refuses('task_blocked');
  });

  it('work with no start request is never continued automatically', () => {
    given(task(), start(), turn, terminal('cancelled'), dependsOn('open'), dependency('done'), timer)
      .when(start('r2'))
      .refuses('process_stop_unproven')
      .given(attest(), start('r2'))
      .shows({ stopBasis: 'attested' });
  });
});

describe('a workspace', () => {
  it.each<[string, Step, boolean]>([
    ['a live run, however long it is silent', [running, wait(86_400), timer], false],
    ['an open finalization', [task(), finalizing()], false],
    ['a process that may be alive', [running, fail()], true],
  ])('is held by %s', (_, history, unproven) => {
    expect(workspaceHolder(given(history).task)).toEqual({ runId: 'r1', unproven });
  });

  it.each<[string, Step]>([
    ['before any run', task()],
    ['after success', [running, finish()]],
    ['after a proved stop', crashed],
    ['after a run that never asked for a process', [task(), start(), turn, fail()]],
    ['once finalization has given up', exhausted],
  ])('is free %s', (_, history) => {
    expect(workspaceHolder(given(history).task)).toBeNull();
  });
});
