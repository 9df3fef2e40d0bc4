import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { drop, mockServer, refuse, until } from '../testing/mock-server.js';

type Handler = Parameters<typeof mockServer>[0];

const started = {
  run: { id: 'r1', generation: 1 },
  runnerToken: 'runner',
  task: { criteria: [{ id: 'a' }, { id: 'b' }] },
};
const usual: Record<string, Handler> = {
  runs: () => started,
  events: () => ({}),
  facts: () => ({ decisions: [] }),
  heartbeat: () => ({ live: true, stop: null }),
};
const routeOf = (url: string) => url.slice(url.lastIndexOf('/') + 1);

async function setUp(handlers: Record<string, Handler> = {}, heartbeatMs = 0) {
  const bodies = (route: string) =>
    seen.filter(({ url }) => routeOf(url) === route).map(({ body }) => JSON.parse(body));
  const { ledger, seen } = await mockServer(
    (request, response) => {
      const route = routeOf(request.url);
      return { ...usual, ...handlers }[route](request, response, bodies(route).length);
    },
    { retryMs: 0 },
  );
  const facts = () => bodies('facts').map(({ sourceSeq, generation, type }) => [sourceSeq, generation, type]);
  return { seen, bodies, facts, run: await ledger.startRun('t1', { agent: 'coder', heartbeatMs }) };
}

describe('facts', () => {
  it("come after the events written so far, which go under the runner's token", async () => {
    const { run, seen } = await setUp({ events: () => sleep(50, {}) });
    run.write('turn.started');
    await run.report('native.controller_checkpoint_saved', { digest: 'd' });
    expect(run.events.pending).toBe(0);
    expect(seen.map(({ url, headers }) => [routeOf(url), headers.authorization])).toEqual([
      ['runs', 'Bearer secret'],
      ['events', 'Bearer runner'],
      ['facts', 'Bearer secret'],
    ]);
  });

  it('are numbered in the order of the calls, and a refused one gives its number to the next', async () => {
    const { run, facts } = await setUp({
      facts: (_, response, count) => (count === 2 ? refuse(response, 409, 'stop_not_requested') : { decisions: [] }),
    });
    const outcomes = await Promise.allSettled([
      run.report('native.process_start_requested', {}),
      run.report('run.stop_acknowledged', {}),
      run.report('native.controller_released', {}),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(facts().map(([sourceSeq]) => sourceSeq)).toEqual([1, 2, 2]);
  });

  it('follow the generation of a recovery claim', async () => {
    const decisions = [{ type: 'native.recovery.transition', data: { controllerGeneration: 2 } }];
    const { run, facts } = await setUp({ facts: () => ({ decisions }) });
    expect(await run.report('native.restart_observed', { restartKind: 'graceful', signal: 'SIGTERM' })).toEqual(
      decisions,
    );
    await run.report('native.controller_released', {});
    expect([run.generation, ...facts().map(([, generation]) => generation)]).toEqual([2, 1, 2]);
  });

  it.each([
    ['native.process_start_requested', []],
    ['native.controller_released', [[2, 1, 'native.controller_released']]],
  ] as const)('settle one whose reply was lost, before %s', async (type, rest) => {
    const { run, facts } = await setUp({
      facts: (_, response, count) => (count === 1 ? drop(response) : { decisions: [] }),
    });
    await expect(run.report('native.process_start_requested', {})).rejects.toMatchObject({ refused: false });
    await run.report(type, {});
    const first = [1, 1, 'native.process_start_requested'];
    expect(facts()).toEqual([first, first, ...rest]);
  });

  it('can end a run whose events were refused, but cannot vouch for it', async () => {
    const { run, bodies } = await setUp({ events: (_, response) => refuse(response, 409, 'mismatch') });
    run.write('tool.execution.started');
    await expect(run.report('native.controller_checkpoint_saved', { digest: 'd' })).rejects.toThrow('mismatch');
    await run.fail('crashed', { retryable: true });
    expect(bodies('facts').map(({ data }) => data)).toEqual([
      { code: 'crashed', retryable: false, providerWorkStarted: true },
    ]);
  });
});

describe('finish', () => {
  it.each([
    [{}, ['satisfied', 'satisfied']],
    [{ criteria: { b: 'not_satisfied' } }, ['satisfied', 'not_satisfied']],
    [{ disposition: 'yielded' }, ['unknown', 'unknown']],
  ] as const)('with %j claims %j', async (outcome, statuses) => {
    const { run, bodies } = await setUp();
    await run.finish({ summary: 'x'.repeat(20_000), ...outcome });
    const [[result, terminal]] = bodies('events');
    expect([result.eventType, terminal.eventType]).toEqual(['run.result.proposed', 'run.terminal']);
    expect(result.payload.completionClaim.criteria.map(({ status }) => status)).toEqual(statuses);
    expect(result.payload.summary).toMatch(/^x+…\[cut: \d+ characters\]$/);
  });

  it('writes nothing for an invalid outcome, and one result however often it is called', async () => {
    const { run, bodies } = await setUp({ events: (_, response, count) => (count === 1 ? drop(response) : {}) });
    await expect(run.finish({ summary: 'x', disposition: 'blocked' })).rejects.toThrow('must name its blocker');
    await expect(run.finish({ summary: 'x' })).rejects.toMatchObject({ code: 'server_unreachable' });
    await run.finish({ summary: 'x' });
    await expect(run.finish({ summary: 'y' })).rejects.toMatchObject({ code: 'run_ended' });
    expect(bodies('events').map((batch) => batch.map(({ sourceSeq }) => sourceSeq))).toEqual([
      [1, 2],
      [1, 2],
    ]);
  });
});

describe('heartbeats', () => {
  async function expectSilence(count: () => number) {
    await sleep(100);
    const before = count();
    await sleep(100);
    expect(count()).toBe(before);
  }

  it.each(['finish', 'fail', 'close'])('go on through a failure, and end with %s', async (how) => {
    const heartbeat: Handler = (_, response, count) => (count === 1 ? drop(response) : { live: true, stop: null });
    const { run, bodies } = await setUp({ heartbeat }, 5);
    await until(() => bodies('heartbeat').length >= 3);
    await (how === 'finish' ? run.finish({ summary: 'x' }) : how === 'fail' ? run.fail('crashed') : run.close());
    await expectSilence(() => bodies('heartbeat').length);
    expect([bodies('heartbeat')[0], run.signal.aborted]).toEqual([{ generation: 1 }, false]);
  });

  it('signal a Stop, and go on until it is acknowledged', async () => {
    const { run, bodies } = await setUp({ heartbeat: () => ({ live: true, stop: { revision: 4 } }) }, 5);
    await until(() => bodies('heartbeat').length >= 2);
    expect(run.signal.reason.code).toBe('stop_requested');
    await run.report('run.stop_acknowledged', {});
    await expectSilence(() => bodies('heartbeat').length);
  });

  it.each<[string, Handler]>([
    ['run_ended', () => ({ live: false, stop: null })],
    ['stale_generation', (_, response) => refuse(response, 409, 'stale_generation')],
  ])('signal %s, and end', async (code, heartbeat) => {
    const { run, bodies } = await setUp({ heartbeat }, 5);
    await once(run.signal, 'abort');
    await sleep(100);
    expect([run.signal.reason.code, bodies('heartbeat').length]).toEqual([code, 1]);
  });
});
