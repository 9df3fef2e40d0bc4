import type { Claim, ResultClaim } from '../index.js';
import { checkpoint, fail, failInBootstrap, finalizeFails, processStopped, spawn, start } from './controller.js';
import { task } from './people.js';
import { finish, turn } from './runner.js';
import type { Step } from './scene.js';
import { wait } from './world.js';

/** A run whose process has started a turn. */
export const working = (id = 'r1', more: Partial<Claim> = {}): Step => [start(id, more), spawn, turn];

export const running: Step = [task(), working()];

/** The task is blocked by a run that saved a checkpoint, and then failed with its stop proved. */
export const crashed: Step = [running, checkpoint(), processStopped(), fail()];

/** The run has ended, and waits for its controller to finalize it. */
export const finalizing = (claimed: Partial<ResultClaim> = {}, id = 'r1'): Step => [
  working(id, { finalizer: 'controller' }),
  finish(claimed),
];

export function failsToFinalizeThrice(cause?: string, scope?: string): Step {
  const attempt = finalizeFails(cause, scope);
  return [attempt, wait(30), attempt, wait(30), attempt];
}

export const exhausted: Step = [task(), finalizing(), failsToFinalizeThrice()];

/** The attempt fails before any provider work, and the next one starts when it is due. */
export const anotherAttempt: Step = [failInBootstrap(), wait(30), (scene) => scene.given(start(scene.run.id))];

export const times = (count: number, step: (index: number) => Step): Step =>
  Array.from({ length: count }, (_, index) => step(index + 1));
