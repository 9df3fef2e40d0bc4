import { completePolicy, type PartialPolicy } from '@runledger/protocol/policy.js';
import { ledgerAuthor, tick, type Context, type Dependency } from '../index.js';
import { later } from '../time.js';
import { edit } from './people.js';
import type { Step } from './scene.js';

export const policy =
  (partial: PartialPolicy): Step =>
  (scene) => {
    scene.rules = { id: 'policy-2', policy: completePolicy(partial) };
  };

export const waitMs =
  (delayMs: number): Step =>
  (scene) => {
    scene.now = later(scene.now, delayMs);
  };

export const wait = (seconds: number) => waitMs(seconds * 1000);

export const timer: Step = (scene) => scene.send(tick);

export const around =
  (context: Partial<Context>): Step =>
  (scene) => {
    scene.around = { ...scene.around, ...context };
  };

export const dependency = (state: Dependency['state']) => around({ dependencies: [{ id: 't0', revision: 1, state }] });

/** The timer checks the edit for a cycle, as it would in the ledger. */
export const dependsOn = (state: Dependency['state']): Step => [dependency(state), edit({ blockedBy: ['t0'] }), timer];

export const parentPaused = (paused: boolean) => around({ ancestors: [{ id: 'parent', revision: 1, paused }] });

export const workspaceClaimed = (claim: number | null) => around({ workspace: { claim, holder: null } });

export const workspaceHeld = (unproven = false) =>
  around({ workspace: { claim: null, holder: { taskId: 't2', revision: 1, runId: 'other', unproven } } });

export const voidClaim =
  (claim: number): Step =>
  (scene) =>
    scene.send({ type: 'workspace.claim_voided', author: ledgerAuthor, data: { claim } });
