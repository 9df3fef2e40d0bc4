import { afterEach, beforeAll, expect, it } from '@jest/globals';
import { auditBundle, verifyBundle } from '@runledger/audit';
import { parsePolicy, Rejection } from '@runledger/ledger';
import { defaultPolicy, policySchema, routes, type RouteName } from '@runledger/protocol';
import { stringify } from 'yaml';
import { access } from '../api/testing/access.js';
import { Api, eventually, type Request } from '../support/api.js';
import { failure, startRun } from '../support/runs.js';
import { startServer, type TestServer } from '../support/server.js';
import { byteChanges, samples, search, valueChanges } from './testing/mutate.js';

const limitMs = 120_000 * search.scale;
let server: TestServer;
let admin: Api;

beforeAll(async () => {
  server = await startServer();
  admin = new Api(server);
});

// What was accepted must not break whatever reads it later.
afterEach(async () => {
  await admin.ok('listTasks', { query: { limit: 1000 } });
  await eventually(async () => {
    for (const model of (await admin.ok('listReadModels')).items) expect(model).toMatchObject({ lagMs: 0, parked: [] });
  });
  expect(server.logs()).toBe('');
});

async function expectAnswer(name: RouteName, request: Request) {
  const { status, text } = await admin.call(name, request);
  if (status >= 500) throw new Error(`${name} answered ${text} to ${request.raw ?? JSON.stringify(request)}`);
  return status;
}

const usage = { inputTokens: 5, outputTokens: 7, cacheReadTokens: 1, providerCostUsd: 0.25 };
const result = {
  schema: 'paperclip.run_result.v1',
  reportedWorkDisposition: 'blocked',
  summary: 'Waiting',
  completionClaim: {
    contractRevision: '1',
    objectiveSatisfied: false,
    criteria: [{ criterionId: 'c', status: 'satisfied', evidenceRefs: [] }],
    remainingWork: [],
  },
  evidence: [],
  verification: [{ commandOrCheck: 'test', status: 'passed' }],
  attentionRequests: [],
  artifacts: [{ kind: 'file', ref: 'a.txt', title: 'A' }],
  blocker: {
    reasonCode: 'access',
    owner: { kind: 'user', name: 'Owner' },
    unblockAction: 'Grant it',
    scope: 'task_wide',
  },
};
const payloads = Object.entries({
  'session.started': { providerSessionId: 'p1' },
  'item.started': { kind: 'dynamicToolCall', item: { type: 'tool_use', id: 'i1', name: 'shell' } },
  'item.delta': { kind: 'agentMessage', channel: 'final', text: 'Hello' },
  'item.completed': { kind: 'usage', model: 'm', usage: { total: usage } },
  'usage.reported': { model: 'm', cumulative: usage, runDelta: usage },
  'runtime_request.created': { request: { requestId: 'q1', type: 'permission', prompt: 'May I?' } },
  'harness.diagnostic': { code: 'codex_resume_usage_snapshot', classification: 'baseline', cumulative: usage },
  'turn.failed': { error: { code: 'lost' } },
  'run.result.proposed': result,
  'run.terminal': {
    schema: 'paperclip.prp.terminal.v1',
    turnTerminalState: 'completed',
    runTerminalState: 'succeeded',
    reportedWorkDisposition: 'blocked',
  },
});
const process = { host: 'h', processPid: 7, processGroupId: 7 };
const facts = Object.entries({
  'native.process_identity_recorded': { ...process, startFingerprint: 'f' },
  'native.checkpoint_saved': { backend: 'b', driver: 'codex', providerSessionId: 'p1', cursor: '1' },
  'run.startup.step': { step: 'spawn', durationMs: 1, outcome: 'ok' },
  'run.phase.timing': { phase: 'turn', durationMs: 1, outcome: 'ok' },
  'native.local_process_stopped': process,
  'run.failed': failure,
  'native.turn_inventory_reported': {
    driver: 'codex',
    providerSessionId: 'p1',
    providerTurnId: 't',
    stateDigest: 'd',
    complete: true,
    calls: [{ id: 'i', tool: 't' }],
  },
});

it(
  'answers damaged events and facts with no 500, and can read back whatever it took',
  async () => {
    const changes = samples(valueChanges, 15 * (payloads.length + facts.length));
    const statuses = new Set();
    while (changes.length > 0) {
      const run = await startRun(admin);
      const { params } = run;
      const taken = { appendEvents: 0, reportFacts: 0 };
      const send = async (name: keyof typeof taken, make: (seq: number) => object) => {
        const status = await expectAnswer(name, { params, body: make(taken[name] + 1) });
        statuses.add(status);
        if (status === 200) taken[name]++;
      };
      for (const [eventType, payload] of payloads) {
        const change = changes.pop();
        // Mostly in the payload, since damage to the envelope is refused before anything reads further.
        const event = (seq) => run.event(seq, { eventType, itemId: 'i1', turnId: 't1', payload });
        await send('appendEvents', (seq) =>
          changes.length % 4 ? { ...event(seq), payload: change(payload) } : change(event(seq)),
        );
      }
      for (const [type, data] of facts) await send('reportFacts', (seq) => run.fact(seq, type, changes.pop()(data)));
      for (const name of ['getTask', 'listRunEvents', 'getTranscript', 'getTimings', 'getCase'] as const)
        await admin.ok(name, { params });
      await admin.ok('explainTask', { params, body: {} });
    }
    await admin.ok('usage');
    expect([...statuses]).toEqual(expect.arrayContaining([200, 400]));
  },
  limitMs,
);

it(
  'answers damaged bytes with no 500',
  async () => {
    const run = await startRun(admin);
    const lines = [1, 2].map((seq) => JSON.stringify(run.event(seq)));
    for (const [index, change] of samples(byteChanges, 200).entries())
      await expectAnswer('appendEvents', {
        params: run.params,
        raw: change(index % 2 ? `[${lines}]` : lines.join('\n')),
      });
  },
  limitMs,
);

it(
  'answers a damaged body or query of any other route with no 500',
  async () => {
    // A damaged policy or address could be accepted, and put to use.
    const names = (Object.keys(access) as RouteName[]).filter(
      (name) => !['activateRules', 'createWebhook'].includes(name),
    );
    const changes = samples(valueChanges, 6 * names.length);
    for (const name of names) {
      const run = await startRun(admin);
      const request = (await access[name].request?.(run, admin)) ?? {};
      for (const change of changes.splice(0, 6 * search.scale)) {
        if (request.body) await expectAnswer(name, { ...request, body: change(request.body) });
        for (const key of Object.keys(routes[name].query?.shape ?? {}).filter((key) => key !== 'waitMs')) {
          const { value } = change({ value: '1' });
          const query = { ...request.query, [key]: typeof value === 'string' ? value : JSON.stringify(value) };
          await expectAnswer(name, { ...request, query });
        }
      }
    }
  },
  limitMs,
);

it(
  'reads a damaged policy as a whole policy or a refusal',
  async () => {
    const texts = [
      ...samples(byteChanges, 300).map((change) => change(stringify(defaultPolicy)).toString()),
      ...samples(valueChanges, 200).map((change) => JSON.stringify(change(defaultPolicy))),
      '['.repeat(60_000),
      '? '.repeat(30_000),
      'a: &a [*a]',
      ['a0: &a0 x', ...[...Array(30).keys()].map((n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join('\n'),
    ];
    for (const text of texts) {
      const policy = parsePolicy(text);
      if (!(policy instanceof Rejection)) policySchema.parse(policy);
    }
    expect(parsePolicy('#'.repeat(65_537))).toMatchObject({ status: 413, detail: expect.stringContaining('65536') });
    for (const change of samples(valueChanges, 40))
      await expectAnswer('diffRules', { body: { policy: change(defaultPolicy), tasks: ['none'] } });
  },
  limitMs,
);

it(
  'reads a damaged bundle to a verdict, and passes none that lost a record',
  async () => {
    const auditor = await admin.issue('auditor', { tenant: 'bundled' });
    const run = await startRun(await admin.issue('controller', { tenant: 'bundled' }));
    await run.append(payloads.map(([eventType, payload], index) => run.event(index + 1, { eventType, payload })));
    const small = new Api(await startServer());
    await (await startRun(small)).fail();

    for (const bundle of [await auditor.ok('exportTenant'), await small.ok('exportLog')]) {
      const lines = bundle.split('\n').filter(Boolean);
      const whole = await verifyBundle([bundle]);
      expect(whole).toMatchObject({ ok: true });
      const damaged = [
        ...samples(byteChanges, 100).map((change) => change(bundle)),
        ...samples(valueChanges, 150).map((change, index) => {
          const at = index % lines.length;
          return lines.with(at, JSON.stringify(change(JSON.parse(lines[at])))).join('\n');
        }),
      ];
      let refused = 0;
      for (const bytes of damaged) {
        const { ok, records, decisions } = await verifyBundle([bytes]);
        if (ok) expect([records, decisions]).toEqual([whole.records, whole.decisions]);
        else refused++;
        await auditBundle([bytes], {});
      }
      expect(refused).toBeGreaterThan(damaged.length / 2);
    }
  },
  limitMs,
);
