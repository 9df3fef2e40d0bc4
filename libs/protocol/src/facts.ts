import { z } from 'zod';
import { code, id } from './scalars.js';

export const runPhases = [
  'place_workspace',
  'start_transport',
  'create_runtime',
  'ensure_session',
  'configure_session',
  'prepare_turn',
  'turn',
  'end_session',
  'settle_reuse',
  'stop_transport',
  'sync_back',
  'release_staging_lease',
] as const;

const pid = z.int().positive();
const presence = z.enum(['alive', 'absent', 'unknown']);
const empty = z.strictObject({});
// JSON spells a non-finite number as null.
const durationMs = z.preprocess(
  (ms) => (ms === null || (typeof ms === 'number' && !(ms > 0 && ms < Infinity)) ? 0 : ms),
  z.number(),
);

export const checkpointSchema = z.strictObject({
  backend: id,
  driver: id,
  providerSessionId: id,
  cursor: id.nullable(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/**
 * What a controller may report. Every object is strict, so tickets, keys, environment variables, command arguments
 * and stderr have no field to travel in.
 */
const factData = {
  'native.process_start_requested': empty,
  'native.process_identity_recorded': z.strictObject({
    host: id,
    processPid: pid,
    processGroupId: pid,
    startFingerprint: id,
    providerPid: pid.optional(),
  }),
  'native.local_process_stopped': z.strictObject({
    host: id,
    processPid: pid,
    processGroupId: pid,
    stateDigest: id.optional(),
  }),
  'native.remote_environment_released': z.strictObject({ environmentId: id }),
  'native.checkpoint_saved': checkpointSchema,
  'native.controller_checkpoint_saved': z.strictObject({ digest: id }),
  'native.controller_released': empty,
  'native.restart_observed': z.discriminatedUnion('restartKind', [
    z.strictObject({ restartKind: z.literal('graceful'), signal: code }),
    z.strictObject({
      restartKind: z.enum(['hot', 'hard']),
      recoveryRequestId: id.nullish(),
      controllerId: id,
      host: id,
      previousController: presence,
      runner: presence,
      provider: presence,
    }),
  ]),
  'native.turn_inventory_reported': z.strictObject({
    driver: id,
    providerSessionId: id,
    providerTurnId: id,
    stateDigest: id,
    complete: z.boolean(),
    calls: z.array(z.strictObject({ id, tool: id })).max(1000),
  }),
  'run.failed': z.strictObject({
    code,
    retryable: z.boolean(),
    providerWorkStarted: z.boolean(),
    released: z.boolean().default(true),
    state: z.enum(['failed', 'timed_out', 'interrupted']).default('failed'),
  }),
  'run.stop_acknowledged': empty,
  'finalization.attempted': z.discriminatedUnion('outcome', [
    z.strictObject({ outcome: z.literal('ok') }),
    z.strictObject({ outcome: z.literal('failed'), cause: code, scope: code.optional() }),
  ]),
  'run.startup.step': z
    .strictObject({ step: code, durationMs, outcome: z.enum(['ok', 'skipped', 'failed']) })
    .transform((step) => (step.outcome === 'skipped' ? { ...step, durationMs: 0 } : step)),
  // A phase outside the list keeps its sequence number, but neither its label nor its value.
  'run.phase.timing': z
    .strictObject({ phase: z.string(), durationMs, outcome: z.enum(['ok', 'failed']) })
    .transform((timing) => (runPhases.some((phase) => phase === timing.phase) ? timing : { phase: null })),
};
export type FactType = keyof typeof factData;

const fact = <Type extends FactType>(type: Type) =>
  z.strictObject({
    sourceInstanceId: id,
    sourceSeq: z.int().positive(),
    generation: z.int().positive(),
    type: z.literal(type),
    data: factData[type],
  });

export const factSchema = z
  .discriminatedUnion('type', [
    fact('native.process_start_requested'),
    fact('native.process_identity_recorded'),
    fact('native.local_process_stopped'),
    fact('native.remote_environment_released'),
    fact('native.checkpoint_saved'),
    fact('native.controller_checkpoint_saved'),
    fact('native.controller_released'),
    fact('native.restart_observed'),
    fact('native.turn_inventory_reported'),
    fact('run.failed'),
    fact('run.stop_acknowledged'),
    fact('finalization.attempted'),
    fact('run.startup.step'),
    fact('run.phase.timing'),
  ])
  .meta({ id: 'Fact' });
export type Fact = z.output<typeof factSchema>;
export type FactData<Type extends FactType> = z.output<(typeof factData)[Type]>;
export type FactInput<Type extends FactType> = z.input<(typeof factData)[Type]>;
