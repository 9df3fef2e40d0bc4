import { describe, expect, it } from '@jest/globals';
import { isDecision } from '@runledger/domain';
import {
  diffRules,
  entriesOf,
  explainTask,
  readCase,
  readTaskAt,
  replayEntries,
  replayTasks,
  runCase,
} from '@runledger/history';
import { Ledger, parseTaskStream, readTask, taskStream } from '@runledger/ledger';
import { MemoryLog, startPosition } from '@runledger/log';
import { canonicalJson, routes } from '@runledger/protocol';
import { simulate } from '../simulation/simulate.js';
import { callerOf } from '../simulation/world/world.js';

const seeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const auditor = callerOf('person', 'auditor');

describe('over simulated logs', () => {
  it('the view at each revision is the one that was live when it was written', async () => {
    for (const seed of seeds(12)) {
      const { log, ledger } = await simulate(seed);
      const { records } = await log.readAll({ after: startPosition, limit: 1e6, maxBytes: 1e9 });
      const copy = new MemoryLog(log.id);
      let now = '';
      let live: Ledger | undefined;
      for (const record of records) {
        const { header, data } = record;
        const texts = { headerJson: canonicalJson(header), dataJson: data && canonicalJson(data) };
        await copy.append(header.stream, header.revision - 1, [{ ...record, ...texts }]);
        now = header.recordedAt;
        live ??= await Ledger.open(copy, { clock: () => now });
        const task = parseTaskStream(header.stream);
        if (!task) continue;
        const travelled = await readTaskAt(ledger, task.tenant, task.taskId, { at: String(header.revision) });
        expect({ seed, view: travelled }).toEqual({ seed, view: await readTask(live, task.tenant, task.taskId) });
      }
    }
  });

  it('replay finds no mismatch, and a diff with the same policy no difference', async () => {
    for (const seed of seeds(120)) {
      const { ledger, taskIds, log } = await simulate(seed, { calm: seed % 2 === 0 });
      const { records } = await log.readAllData({ after: startPosition, limit: 1e6 });
      const decisions = records.filter(({ data }) => data && 'basis' in data).length;
      expect({ seed, ...(await replayTasks(ledger, auditor, {})) }).toEqual({
        seed,
        tasks: taskIds.length,
        decisions,
        mismatches: [],
        nextCursor: null,
      });

      // A policy that differs only in a code that never occurs makes every decision be decided again.
      const { policy } = ledger.rules.current;
      const provider = { ...policy.provider, permanentCodes: [...policy.provider.permanentCodes, 'never_reported'] };
      const diff = await diffRules(ledger, auditor, { policy: { ...policy, provider } });
      expect({ seed, ...diff }).toMatchObject({ seed, examined: taskIds.length, tasks: [], decisions: [] });
    }
  });

  it('replay finds any one decision whose reason was changed, and goes on to the end', async () => {
    for (const seed of seeds(6)) {
      const { ledger, log, tenant, taskIds } = await simulate(seed);
      const entries = entriesOf((await log.load(taskStream(tenant, taskIds[0]), 0)).records);
      const decisions = entries.filter(isDecision);
      expect(decisions.length).toBeGreaterThan(0);
      for (const decision of decisions) {
        const forged = { ...decision, data: { ...decision.data, reason: 'no_prior_run' } };
        const planted = entries.map((entry) => (entry === decision ? forged : entry));
        const replayed = replayEntries(taskIds[0], planted, () => ledger.rules.current);
        expect(replayed.decisions).toBe(decisions.length);
        expect(replayed.mismatches[0]).toMatchObject({
          cause: 'decision_differs',
          revision: decision.data.basis.context.revision + 1,
        });
      }
    }
  });

  it('every task can be explained, citing only records in its timeline, and passes as a case', async () => {
    for (const seed of seeds(40)) {
      const { ledger, tenant, taskIds } = await simulate(seed, { calm: false });
      for (const taskId of taskIds) {
        const { timeline, grounds } = routes.explainTask.response.parse(await explainTask(ledger, tenant, taskId, {}));
        const shown = new Set(timeline.map(({ revision }) => revision));
        const cited = [...Object.values(grounds), ...timeline.map(({ decision }) => decision)];
        expect(cited.flatMap((it) => it?.evidence ?? []).filter((revision) => !shown.has(revision))).toEqual([]);
        expect(timeline.filter(({ summary }) => summary.includes('undefined'))).toEqual([]);
        expect(runCase(JSON.parse(JSON.stringify(await readCase(ledger, tenant, taskId))))).toEqual([]);
      }
    }
  });
});
