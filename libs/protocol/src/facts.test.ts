import { describe, expect, it } from '@jest/globals';
import { factSchema, runPhases } from './facts.js';

const fact = (type: string, data: object) => ({ sourceInstanceId: 'c1', sourceSeq: 1, generation: 1, type, data });
const stored = (type: string, data: object) => factSchema.parse(fact(type, data)).data;
const faults = (input: object) => factSchema.safeParse(input).error?.issues.map(({ path }) => path.join('.'));

const ids = { host: 'host-1', processPid: 100, processGroupId: 100 };
const failure = { code: 'crashed', retryable: true, providerWorkStarted: false };
const sighting = {
  controllerId: 'c2',
  host: 'host-1',
  previousController: 'absent',
  runner: 'alive',
  provider: 'unknown',
};
const turn = { driver: 'codex', providerSessionId: 's1', providerTurnId: 't1', stateDigest: 'd1', complete: true };

const examples: [string, object][] = [
  ['native.process_start_requested', {}],
  ['native.process_identity_recorded', { ...ids, startFingerprint: 'f1', providerPid: 101 }],
  ['native.local_process_stopped', { ...ids, stateDigest: 'd1' }],
  ['native.remote_environment_released', { environmentId: 'e1' }],
  ['native.checkpoint_saved', { backend: 'b1', driver: 'codex', providerSessionId: 's1', cursor: null }],
  ['native.controller_checkpoint_saved', { digest: 'd1' }],
  ['native.controller_released', {}],
  ['native.restart_observed', { restartKind: 'graceful', signal: 'SIGTERM' }],
  ['native.restart_observed', { restartKind: 'hard', ...sighting }],
  ['native.turn_inventory_reported', { ...turn, calls: [{ id: 'call-1', tool: 'paperclip_finish' }] }],
  ['run.failed', { ...failure, released: false, state: 'timed_out' }],
  ['run.stop_acknowledged', {}],
  ['finalization.attempted', { outcome: 'ok' }],
  ['finalization.attempted', { outcome: 'failed', cause: 'disk_full', scope: 'workspace' }],
  ['run.startup.step', { step: 'stage.sync', durationMs: 1.5, outcome: 'ok' }],
  ['run.phase.timing', { phase: 'turn', durationMs: 20, outcome: 'failed' }],
];

describe('a fact', () => {
  it.each(examples)('%s is kept as it came, and has no room for another field', (type, data) => {
    expect(stored(type, data)).toEqual(data);
    expect(faults(fact(type, { ...data, stderr: 'secret' }))).toEqual(['data']);
  });

  it('of failure is released and failed unless it says otherwise', () => {
    expect(stored('run.failed', failure)).toEqual({ ...failure, released: true, state: 'failed' });
  });

  it.each<[string, object]>([
    ['type', fact('run.ended', {})],
    ['generation', { ...fact('native.controller_released', {}), generation: 0 }],
    ['data.code', fact('run.failed', { ...failure, code: 'the password was wrong' })],
    ['data.processPid', fact('native.local_process_stopped', { ...ids, processPid: 0 })],
    ['data.cause', fact('finalization.attempted', { outcome: 'failed' })],
    ['data.durationMs', fact('run.phase.timing', { phase: 'turn', durationMs: '5', outcome: 'ok' })],
  ])('with a bad %s is refused, and the error names it', (path, input) => {
    expect(faults(input)).toEqual([path]);
  });
});

describe('a timing', () => {
  it.each([-1, Infinity, NaN, null])('of %s ms becomes 0', (durationMs) => {
    const timing = { phase: 'turn', outcome: 'ok' };
    expect(stored('run.phase.timing', { ...timing, durationMs })).toEqual({ ...timing, durationMs: 0 });
  });

  it('of a skipped step becomes 0', () => {
    const step = { step: 'stage.sync', outcome: 'skipped' };
    expect(stored('run.startup.step', { ...step, durationMs: 9 })).toEqual({ ...step, durationMs: 0 });
  });

  it('outside the twelve phases keeps neither its label nor its value', () => {
    expect(new Set(runPhases).size).toBe(12);
    expect(stored('run.phase.timing', { phase: '/home/private', durationMs: 9, outcome: 'ok' })).toEqual({
      phase: null,
    });
  });
});
