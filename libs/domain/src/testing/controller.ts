import type { Author, Checkpoint, FactData, FactType } from '@runledger/protocol';
import { findRun, type Claim, type Command } from '../index.js';
import type { Step } from './scene.js';

export const controller: Author = { kind: 'controller', id: 'token-1' };

export const claim = (id: string, more: Partial<Claim> = {}): Claim => ({
  id,
  agent: 'coder',
  controllerId: 'c1',
  sessionId: 'session-1',
  sourceInstanceId: 'runner-1',
  mode: 'native',
  placement: 'local',
  finalizer: 'ledger',
  toolContract: null,
  ...more,
});

export const start =
  (id = 'r1', more: Partial<Claim> = {}): Step =>
  (scene) =>
    scene.send({ type: 'run.claimed', author: controller, data: claim(id, more) });

/** Left out, these are the newest run and its current generation. */
export interface Address {
  runId?: string;
  generation?: number;
}

export function fact<Type extends FactType | 'run.heartbeat'>(
  type: Type,
  data: Type extends FactType ? FactData<Type> : object,
  to: Address = {},
): Step {
  return (scene) => {
    const runId = to.runId ?? scene.run.id;
    const generation = to.generation ?? findRun(scene.task, runId)?.generation ?? 1;
    scene.send({ type, runId, author: controller, data: { ...data, generation } } as Command);
  };
}

const ids = { host: 'host-1', processPid: 100, processGroupId: 101 };

export const requestProcess = fact('native.process_start_requested', {});
export const identify = (to?: Address) =>
  fact('native.process_identity_recorded', { ...ids, startFingerprint: 'boot-1', providerPid: 102 }, to);
export const spawn: Step = [requestProcess, identify()];

export const processStopped = (more: Partial<FactData<'native.local_process_stopped'>> = {}) =>
  fact('native.local_process_stopped', { ...ids, stateDigest: 'digest-1', ...more });
export const environmentReleased = fact('native.remote_environment_released', { environmentId: 'sandbox-1' });

export const session = { backend: 'app-server', driver: 'codex', providerSessionId: 'thread-1' };
export const checkpoint = (more: Partial<Checkpoint> = {}) =>
  fact('native.checkpoint_saved', { ...session, cursor: 'cursor-1', ...more });
export const inheritCheckpoint = (more: Partial<Checkpoint> = {}) => checkpoint({ cursor: null, ...more });
export const controllerCheckpoint = fact('native.controller_checkpoint_saved', { digest: 'digest-1' });
export const release = fact('native.controller_released', {});
export const heartbeat = fact('run.heartbeat', {});
export const acknowledgeStop = fact('run.stop_acknowledged', {});

type Failure = Partial<FactData<'run.failed'>>;

/** A failure that is not retryable, after provider work. */
export const fail = (more: Failure = {}, to?: Address) =>
  fact(
    'run.failed',
    { code: 'crashed', retryable: false, providerWorkStarted: true, released: true, state: 'failed', ...more },
    to,
  );
export const failRetryably = (more: Failure = {}) => fail({ retryable: true, ...more });
export const failInBootstrap = (more: Failure = {}) => failRetryably({ providerWorkStarted: false, ...more });

export const finalizeOk = fact('finalization.attempted', { outcome: 'ok' });
export const finalizeFails = (cause = 'native_finalization_invalid', scope?: string) =>
  fact('finalization.attempted', { outcome: 'failed', cause, scope });

export const shutDown = fact('native.restart_observed', { restartKind: 'graceful', signal: 'SIGTERM' });

type Sighting = Exclude<FactData<'native.restart_observed'>, { restartKind: 'graceful' }>;

/** Unless told otherwise, a new controller on the same host finds everything gone. */
export function restart(more: Partial<Sighting> = {}, to?: Address): Step {
  const gone = { previousController: 'absent', runner: 'absent', provider: 'absent' } as const;
  const seen = { restartKind: 'hard', controllerId: 'c2', host: 'host-1', ...gone, ...more } as const;
  return fact('native.restart_observed', seen, to);
}

export function inventory(more: Partial<FactData<'native.turn_inventory_reported'>> = {}, to?: Address): Step {
  const turn = { driver: 'codex', providerSessionId: 'thread-1', providerTurnId: 'turn-1' };
  return fact(
    'native.turn_inventory_reported',
    { ...turn, stateDigest: 'digest-1', complete: true, calls: [], ...more },
    to,
  );
}
