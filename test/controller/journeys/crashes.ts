import { expect } from '@jest/globals';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Journey } from '../testing/journey.js';
import { until } from '../testing/machine.js';

const dispositions = (transitions: unknown[]) =>
  transitions.map((data) => Reflect.get(Object(data), 'runnerDisposition'));

export function controllerCrashes(journey: Journey) {
  const startUp = [
    ['SIGKILL', '"toolContract"', true, ['bootstrap_incomplete']],
    ['SIGKILL', 'process_start_requested', true, ['bootstrap_incomplete']],
    ['SIGKILL', 'process_identity_recorded', false, ['reattach_existing_runner']],
    ['SIGKILL', 'process_identity_recorded', true, ['reattach_existing_runner']],
    ['SIGTERM', 'process_identity_recorded', false, ['awaiting_runner_reattach', 'reattach_existing_runner']],
  ] as const;
  for (const [signal, request, delivered, expected] of startUp) {
    const moment = `${delivered ? 'after' : 'before'} the ledger has ${request}`;
    journey(`keeps the run and a queued message through ${signal} ${moment}`, async ({ machine, task, proxy }) => {
      const held = proxy.hold(request, delivered);
      const first = machine.work();
      const started = await task('do: act one going; finish One');
      const release = await held;
      const runId = await started.run();
      const permits = ['runner/ticket.json', 'runner/turn'].map((name) => existsSync(join(machine.seats()[0], name)));
      expect(permits).toEqual([false, false]);
      const ended = first.end(signal);
      if (signal === 'SIGTERM') release();
      expect((await ended).status).toBe(signal === 'SIGTERM' ? 0 : null);

      await machine.work().told(expected[0] === 'bootstrap_incomplete' ? 'run_started' : 'run_adopted');
      await started.say('do: act two; finish Two');
      machine.open('going');
      expect((await started.reaches('done', 2)).runs[0]).toMatchObject({ id: runId, state: 'succeeded' });
      expect(dispositions(await started.recorded('native.recovery.transition', 0))).toEqual(expected);
      expect(machine.lines('effects')).toEqual(['one', 'two']);
    });
  }

  for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
    journey(`adopts a runner after ${signal} in mid-turn`, async ({ machine, task }) => {
      const first = machine.work();
      const going = await task('do: say Before; act one going; say After; finish One');
      await machine.reached('going');
      await going.say('do: act two; finish Two');
      await first.end(signal);

      await machine.work().told('run_adopted');
      machine.open('going');
      expect((await going.reaches('done', 2)).runs[0]).toMatchObject({
        state: 'succeeded',
        attempts: 1,
        generation: 2,
      });
      expect(dispositions(await going.recorded('native.recovery.transition', 0))).toEqual([
        ...(signal === 'SIGTERM' ? ['awaiting_runner_reattach'] : []),
        'reattach_existing_runner',
      ]);
      expect(await going.words(0)).toEqual(['Before', 'After']);
      expect(new Set(machine.turns().map(({ pid }) => pid)).size).toBe(1);
      expect(machine.lines('effects')).toEqual(['one', 'two']);
    });
  }

  journey('checkpoints an idle session at a shutdown, and uses it afterwards', async ({ machine, task }) => {
    const first = machine.work();
    const idle = await task('do: finish One');
    await idle.reaches('done');
    expect((await first.end('SIGTERM')).status).toBe(0);
    expect(await idle.recorded('native.controller_checkpoint_saved')).toHaveLength(1);

    await idle.say('do: finish Two');
    machine.work();
    await idle.reaches('done', 2);
    expect(machine.turns()[1].pid).toBe(machine.turns()[0].pid);
  });

  journey(
    'finishes a turn with no controller and no ledger, and delivers it later',
    async ({ machine, task, proxy }) => {
      const first = machine.work();
      const alone = await task('do: wait outage; say Kept; finish Alone');
      await machine.reached('outage');
      await first.end('SIGKILL');
      proxy.setDown(true);
      machine.open('outage');
      const outbox = join(machine.seats()[0], 'runner/turn/outbox.ndjson');
      await until('the turn to end', () => readFileSync(outbox, 'utf8').includes('run.terminal'));
      expect((await alone.view()).status).toBe('in_progress');

      proxy.setDown(false);
      await alone.becomes('done', ({ status }) => status === 'done');
      expect(await alone.words()).toEqual(['Kept']);
    },
  );

  journey('hands the runs of a dead controller to a live one beside it', async ({ machine, task }) => {
    const first = machine.work();
    const shared = await task('do: act one going; finish One');
    await machine.reached('going');
    const second = machine.work();
    await (await task('do: finish Beside')).reaches('done');
    expect((await shared.view()).runs[0].generation).toBe(1);

    await first.end('SIGKILL');
    await second.told('run_adopted');
    machine.open('going');
    await shared.reaches('done');
    expect(machine.lines('effects')).toEqual(['one']);
  });

  journey('neither signals nor finalizes once it is fenced', async ({ machine, task, ledger }) => {
    const flags = ['--claude', '--finalize', `echo ran >> ${machine.path('finalized')}`];
    const fenced = machine.work(flags);
    const taken = await task('do: wait going; finish One');
    await machine.reached('going');
    const [{ host }] = (await taken.recorded('native.process_identity_recorded')) as { host: string }[];
    const seen = { previousController: 'absent', runner: 'alive', provider: 'alive' } as const;
    await ledger
      .openReporter(await taken.run(), 1)
      .report('native.restart_observed', { restartKind: 'hard', controllerId: 'rival', host, ...seen });
    await ledger.stopTask(taken.id);
    await fenced.told('fenced');
    await fenced.end('SIGKILL');

    const successor = machine.work([...flags, '--warm', '0']);
    await successor.told('ready');
    expect(machine.workers()).toHaveLength(2);
    machine.open('going');
    await taken.becomes('the result', ({ runs }) => runs[0].state === 'succeeded');
    machine.killRunners();
    await successor.told('finalization_elsewhere');
    expect([machine.lines('finalized'), await taken.recorded('native.local_process_stopped')]).toEqual([[], []]);

    machine.work([...flags, '--take-over']);
    await successor.end('SIGTERM');
    await taken.becomes('done', ({ status }) => status === 'done');
    expect(machine.lines('finalized')).toEqual(['ran']);
  });
}

export function runnerCrashes(journey: Journey) {
  journey('resumes the same run when the runner is killed in a text-only turn', async ({ machine, task }) => {
    machine.work();
    const text = await task('do: say Part one; wait pause; say Part two; finish Written');
    await machine.reached('pause');
    machine.killRunners();
    await until('another attempt', () => machine.turns().length === 2);
    machine.open('pause');
    expect((await text.reaches('done')).runs).toMatchObject([{ attempts: 2 }]);
    expect(await text.words()).toEqual(['Part one', 'Part two']);
    expect(machine.turns()[1].session).toBe(machine.turns()[0].session);
  });

  journey('replaces a text-only turn that has no checkpoint, and keeps its half line', async ({ machine, task }) => {
    machine.work();
    const text = await task('do: type Half a li; wait pause; finish Written');
    await machine.reached('pause');
    machine.killRunners();
    await until('a successor', () => machine.turns().length === 2);
    machine.open('pause');
    await text.reaches('done', 2);
    expect(await text.recorded('native.stopped_text_turn_verified', 0)).toHaveLength(1);
    expect(await text.words(0)).toEqual(['Half a li']);
    expect(machine.turns()[1].session).not.toBe(machine.turns()[0].session);
  });

  journey(
    'blocks when the runner is killed in mid-action, until a person retries',
    async ({ machine, task, ledger }) => {
      machine.work();
      const paying = await task('do: daemon; act pay paying; finish Paid');
      await machine.reached('paying');
      machine.killRunners();
      const view = await paying.reaches('blocked');
      expect(view).toMatchObject({ next: { actor: 'user', action: 'retry' }, runs: [{ attempts: 1 }] });
      expect(view.runs[0].failure?.code).toBe('action_outcome_unknown');
      expect([machine.lines('effects'), machine.workers()]).toEqual([['pay'], []]);

      machine.open('paying');
      await ledger.retryTask(paying.id, view.runs[0].id);
      await paying.reaches('done', 2);
      expect(machine.turns()[1].prompt).toContain('Unknown outcome: Bash');
    },
  );

  journey('sees an action that began after both runner and controller had died', async ({ machine, task }) => {
    const first = machine.work();
    const late = await task('do: say Thinking; wait alone; act pay paying; finish Paid');
    await machine.reached('alone');
    await first.end('SIGKILL');
    machine.killRunners();
    machine.open('alone');
    await machine.reached('paying');

    machine.work();
    expect((await late.reaches('blocked')).next).toMatchObject({ actor: 'user', action: 'retry' });
    expect(dispositions(await late.recorded('native.recovery.transition'))).toEqual(['blocked']);
    expect([machine.lines('effects'), machine.workers()]).toEqual([['pay'], []]);
  });

  journey('goes on after a finished action when both had died, and names that action', async ({ machine, task }) => {
    const first = machine.work();
    const both = await task('do: act pay; wait pause; finish Paid');
    await machine.reached('pause');
    await first.end('SIGKILL');
    machine.killRunners();

    await machine.work().told('run_started');
    machine.open('pause');
    expect((await both.reaches('done')).runs).toMatchObject([{ attempts: 2 }]);
    expect(dispositions(await both.recorded('native.recovery.transition'))).toEqual(['resume_dead_runner']);
    expect(machine.turns()[1].prompt).toContain('## Calls already made\n\n- Bash {"command":"pay"}');
    expect(machine.lines('effects')).toEqual(['pay']);
  });

  journey('fails a run whose events the ledger refuses, and keeps them', async ({ machine, task, ledger }) => {
    const controller = machine.work();
    const forged = await task('do: wait going; say Refused; wait never');
    await machine.reached('going');
    const [started] = await until('the turn', () =>
      forged.recorded('turn.started').then((all) => all.length > 0 && all),
    );
    const event = { ...started.prpEvent, eventType: 'plan.updated', sourceSeq: 3, sourceEventId: 'other' };
    await ledger.appendEvents(await forged.run(), [event]);
    machine.open('going');
    expect((await forged.reaches('blocked')).runs).toMatchObject([
      { failure: { code: 'native_event_replay_conflict' } },
    ]);
    const [, kept] = /kept in (\S+)\./.exec((await controller.told('output_refused')).message) ?? [];
    expect(readFileSync(kept, 'utf8')).toContain('Refused');
    expect([await forged.recorded('native.checkpoint_saved'), machine.workers()]).toEqual([[], []]);
  });

  journey('does not trust a text-only turn that a reboot may have cut short', async ({ machine, task }) => {
    const first = machine.work();
    const text = await task('do: say Part one; wait never');
    await machine.reached('never');
    await first.end('SIGKILL');
    for (const worker of machine.workers()) machine.kill(worker);
    const seat = join(machine.seats()[0], 'seat.json');
    writeFileSync(seat, readFileSync(seat, 'utf8').replace('"fingerprint":"', '"fingerprint":"earlier-boot-'));

    machine.work();
    expect((await text.reaches('blocked')).runs).toMatchObject([{ attempts: 1 }]);
    expect(await text.recorded('run.replacement_refused')).toMatchObject([{ reason: 'inventory_incomplete' }]);
  });
}
