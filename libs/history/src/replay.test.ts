import { describe, expect, it } from '@jest/globals';
import { engineVersion, isDecision, type Entry } from '@runledger/domain';
import { crashed, given, policy, retry, type Scene } from '../../domain/src/testing/index.js';
import { replayEntries } from './replay.js';

const scene = given(crashed, retry());
const failure = scene.newest('run.failed');
const press = scene.newest('task.retry_requested');
const replay = (entries: Entry[], ...scenes: Scene[]) =>
  replayEntries('t1', entries, (id) => [scene, ...scenes].find(({ rules }) => rules.id === id)?.rules);
const causes = (entries: Entry[]) => replay(entries).mismatches.map(({ cause, revision }) => [cause, revision]);
const changing = (type: string, change: (data: object) => object, entries = scene.log) =>
  entries.map((entry) => (entry.type === type ? { ...entry, data: change(entry.data) } : entry));
const freshSession = changing('retry.admitted', (data) => ({ ...data, strategy: 'fresh_session' }));

describe('replay', () => {
  it('counts the decisions of an honest log, and finds nothing', () => {
    expect(replay(scene.log)).toEqual({ decisions: scene.log.filter(isDecision).length, mismatches: [] });
  });

  it('decides each under the policy that it names', () => {
    const changed = given(crashed, policy({ task: { failedRunStatus: 'in_review' } }), retry());
    expect(replay(changed.log, changed).mismatches).toEqual([]);
    expect(causes(changed.log)).toEqual([['rules_unknown', press.revision]]);
  });

  it('shows both answers of a forged decision', () => {
    const [mismatch, ...others] = replay(freshSession).mismatches;
    expect([mismatch.recorded[0].summary, mismatch.replayed[0].summary, others]).toEqual([
      'Admitted the Retry: fresh_session.',
      'Admitted the Retry: continue.',
      [],
    ]);
    expect(mismatch).toMatchObject({ cause: 'decision_differs', command: 'task.retry_requested', rules: 'policy-1' });
  });

  it('goes on after a mismatch', () => {
    const twice = changing('run.ended', (data) => ({ ...data, evidence: [1] }), freshSession);
    expect(causes(twice)).toEqual([
      ['decision_differs', failure.revision],
      ['decision_differs', press.revision],
    ]);
  });

  it('finds a fact that is not the one that was decided on', () => {
    const edited = changing('run.failed', (data) => ({ ...data, retryable: true }));
    expect(causes(edited)).toEqual([['decision_differs', failure.revision]]);
  });

  it('finds a decision that is left out, and a fact that lost all of its own', () => {
    expect(causes(scene.log.slice(0, -1))).toEqual([['decision_differs', press.revision]]);
    expect(causes(scene.log.slice(0, failure.revision))).toEqual([['decision_missing', failure.revision]]);
    expect(causes(scene.log.slice(0, press.revision))).toEqual([['decision_missing', press.revision]]);
  });

  it('lays a difference to another engine, and minds no other engine that agrees', () => {
    const older = (entries: Entry[]) =>
      entries.map((entry) =>
        isDecision(entry) ? { ...entry, data: { ...entry.data, basis: { ...entry.data.basis, engine: 0 } } } : entry,
      );
    expect(causes(older(scene.log))).toEqual([]);
    expect(replay(older(freshSession)).mismatches).toMatchObject([
      { cause: 'engine_changed', engine: { recorded: 0, replayed: engineVersion } },
    ]);
  });

  it('reports a record that cannot be folded, instead of failing', () => {
    const broken = changing('run.started', ({ basis }) => ({ basis }));
    expect(causes(broken)).toEqual([['record_unreadable', scene.newest('run.started').revision]]);
  });
});
