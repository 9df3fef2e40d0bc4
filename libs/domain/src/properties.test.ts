import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { answersSchema } from '@runledger/protocol/http/view.js';
import { evolve, initialState, type Entry } from './index.js';
import { ownsTask } from './state/run.js';
import {
  acknowledgeStop,
  answer,
  ask,
  assign,
  attach,
  attest,
  awaitsReply,
  begin,
  blocked,
  checkpoint,
  closeRequest,
  dependency,
  dependsOn,
  edit,
  effect,
  fail,
  failInBootstrap,
  failRetryably,
  failsToFinalizeThrice,
  finalizeFails,
  finalizeOk,
  finish,
  given,
  heartbeat,
  inheritCheckpoint,
  inventory,
  message,
  parentPaused,
  pause,
  processStopped,
  receipt,
  requestProcess,
  restart,
  result,
  resume,
  retry,
  Scene,
  setStatus,
  shutDown,
  spawn,
  start,
  stop,
  task,
  terminal,
  timer,
  turn,
  wait,
  yielded,
  type Step,
} from './testing/index.js';

const latest = (scene: Scene) => scene.task.runs.at(-1)?.id ?? 'none';

/** What a person can send under a key. */
const keyed: ((key: string, runId: string) => Step)[] = [
  (key) => message(key),
  (key) => stop(key),
  (key) => pause(key),
  (key) => resume(key),
  (key) => answer('q1', key),
  (key) => edit({ status: 'todo', key }),
  (key, runId) => retry(runId, key),
  (key, runId) => attest(runId, key),
];

const startNext =
  (finalizer: 'ledger' | 'controller'): Step =>
  (scene) =>
    scene.when(start(`run-${scene.log.length}`, { finalizer, agent: scene.task.assignee ?? 'coder' }));

const ofRun =
  (step: Step): Step =>
  (scene) => {
    if (scene.task.runs.length > 0) scene.when(step);
  };

const runSteps = [
  [spawn, requestProcess, turn, attach, begin(), receipt(), effect, ask(), closeRequest(true), heartbeat],
  [
    checkpoint(),
    inheritCheckpoint(),
    processStopped(),
    acknowledgeStop,
    shutDown,
    restart(),
    restart({ runner: 'alive' }),
  ],
  [result(), finish(), finish(yielded), finish(blocked), finish(awaitsReply), terminal(), terminal('cancelled')],
  [fail(), failRetryably(), failInBootstrap(), [processStopped(), fail(), inventory()], inventory()],
  [finalizeOk, finalizeFails(), failsToFinalizeThrice(), failsToFinalizeThrice('status_cas_exhausted')],
].flat();

const steps: Step[] = [
  ...keyed.map(
    (send): Step =>
      (scene) =>
        scene.when(send(`key-${scene.log.length}`, latest(scene))),
  ),
  ...(['in_progress', 'in_review', 'blocked', 'done'] as const).map(setStatus),
  ...[
    assign('writer'),
    assign('coder'),
    dependsOn('open'),
    dependency('done'),
    parentPaused(true),
    parentPaused(false),
  ],
  ...[wait(30), wait(1200), timer],
];

const anyStep = fc.oneof(
  { weight: 1, arbitrary: fc.constantFrom(startNext('ledger'), startNext('controller')) },
  { weight: 2, arbitrary: fc.constantFrom(...runSteps.map(ofRun)) },
  { weight: 1, arbitrary: fc.constantFrom(...steps) },
);

/** Plays random histories, refused commands included. `check` runs after every step. */
function always(check: (scene: Scene) => void, when: 'after every step' | 'at the end' = 'after every step'): void {
  const play = (history: Step[]) => {
    const scene = given(task());
    for (const step of history) {
      scene.when(step);
      if (when === 'after every step') check(scene);
    }
    check(scene);
  };
  fc.assert(fc.property(fc.array(anyStep, { maxLength: 40, size: 'max' }), play), { numRuns: 100 });
}

function freeze<Value>(value: Value): Value {
  if (typeof value === 'object' && !Object.isFrozen(value)) Object.values(Object.freeze(value) ?? {}).forEach(freeze);
  return value;
}

describe('in any history', () => {
  it('a keyed command that is sent again yields no records', () => {
    always((scene) => {
      for (const [index, send] of keyed.entries()) {
        const command = send(`again-${index}`, latest(scene));
        scene.when(command).when(command).appends();
      }
    }, 'at the end');
  });

  it('a tick that is sent again yields no records', () => {
    always((scene) => scene.given(timer, timer).appends());
  });

  it('decide and evolve never change what they are given', () => {
    // Writing to a frozen object throws, in this step or the next.
    always((scene) => {
      freeze([scene.rules, scene.task, scene.around, ...scene.log]);
      expect(() => scene.log.reduce((state, entry) => evolve(freeze(state), entry), initialState('t1'))).not.toThrow();
    });
  });

  it('the stored records fold to the state that decide returned', () => {
    always((scene) => {
      const stored: Entry[] = JSON.parse(JSON.stringify(scene.log));
      expect(stored.reduce(evolve, initialState('t1'))).toEqual(scene.task);
      expect(stored.map(({ revision }) => revision)).toEqual(stored.map((_, index) => index + 1));
    }, 'at the end');
  });

  it('only the newest run can own the task', () => {
    always(({ task: { runs } }) => expect(runs.slice(0, -1).filter(ownsTask)).toEqual([]));
  });

  it('the view fits its schema, and only a closed task has no next step', () => {
    always(({ view }) => {
      const { status, next } = answersSchema.parse(view);
      expect(next === null).toBe(status === 'done' || status === 'cancelled');
    });
  });

  it('Retry is offered exactly when it is admitted', () => {
    always((scene) => {
      const { allowed } = scene.view.retry;
      expect(scene.when(retry(latest(scene))).records.some(({ type }) => type === 'retry.admitted')).toBe(allowed);
    }, 'at the end');
  });
});
