import { expect, it } from '@jest/globals';
import { chainAfter } from '@runledger/ledger';
import { simulate } from '../../../../test/simulation/simulate.js';
import { auditBundle } from '../index.js';
import { rig } from '../testing/rig.js';

it('lists every Retry, attestation and replacement of simulated logs, and finds nothing wrong with them', async () => {
  const seen = new Set<string>();
  for (let seed = 1; seed <= 25; seed++) {
    const bundle = await (await rig((await simulate(seed)).log)).whole();
    const { events, invariants, verification } = await auditBundle([bundle], {});
    expect({ seed, ...invariants, ...verification }).toMatchObject({ seed, violations: [], faults: [] });

    const recorded = (pattern: RegExp) => bundle.match(pattern)?.length ?? 0;
    const listed = (kind: string, by?: string) =>
      events.filter((event) => event.kind === kind && event.author.kind === (by ?? event.author.kind)).length;
    expect([listed('retry', 'person'), listed('attestation'), listed('replacement')]).toEqual([
      recorded(/"type":"task.retry_requested"\},"data"/g),
      recorded(/"type":"run.stop_attested"\},"data"/g),
      recorded(
        /"type":"run.replacement_refused"\},"data"|"type":"task.run_scheduled"\},"data".*"reason":"replacement_verified"/g,
      ),
    ]);
    for (const { kind, nextRunId, stopBasis } of events) {
      seen.add(kind);
      if (nextRunId !== null) expect(stopBasis).not.toBeNull();
    }
  }
  expect([...seen].sort()).toEqual(['attestation', 'follow_up', 'replacement', 'retry', 'rule_change']);
});

it('reports a process that was allowed through a closed gate as a violation, apart from what replay says', async () => {
  const { log, ledger, task, whole } = await rig();
  await task('a');
  const stream = 'task-default/a';
  const append = async (type: string, data: Record<string, unknown>) => {
    const { head } = await log.load(stream, 0);
    const author = { kind: 'person', id: 'p1' } as const;
    await log.append(stream, head.revision, [
      chainAfter(ledger, { stream, tenant: 'default', head }, { type, author, data }),
    ]);
  };
  await append('task.paused', {});
  await append('run.dispatch_allowed', { basis: { context: { ancestors: [], dependencies: [] } } });
  const { ok, invariants } = await auditBundle([await whole()], {});
  expect([ok, invariants.violations]).toMatchObject([
    false,
    [{ taskId: 'a', revision: 4, invariant: 'gates_respected' }],
  ]);
});
