import { expect } from '@jest/globals';
import { rmSync } from 'node:fs';
import type { Journey } from '../testing/journey.js';
import { until } from '../testing/machine.js';

export function conversation(journey: Journey) {
  journey('answers, and takes a follow-up in the same warm session', async ({ machine, task, ledger }) => {
    machine.work(['--claude'], { REAL_BRIDGE: 'yes' });
    const first = await task('do: say Paris; act lookup; finish Answered', { criteria: [{ id: 'correct' }] });
    await first.reaches('done');
    expect(await first.words()).toEqual(['Paris']);
    expect(await ledger.getTranscript(await first.run())).toMatchObject({ finalAnswer: 'Paris', summary: 'Answered' });
    const timings = (await ledger.getTimings(await first.run())).items.map(({ name, outcome }) => `${name} ${outcome}`);
    expect(timings).toEqual(
      ['workspace.place', 'place_workspace', 'prepare_turn', 'runner.spawn', 'start_transport']
        .concat('settle_reuse', 'ensure_session', 'turn')
        .map((name) => `${name} ok`),
    );

    await first.say('do: say Rome; finish Answered again');
    const { usage } = await first.reaches('done', 2);
    const [one, two] = machine.turns();
    expect([two.pid, two.runner, two.session]).toEqual([one.pid, one.runner, one.session]);
    expect(two.prompt).not.toContain('Paris');
    expect([await first.words(0), await first.words(1)]).toEqual([['Paris'], ['Rome']]);
    expect(await first.recorded('run.attached')).toHaveLength(1);
    expect(await first.recorded('run.startup.step')).toContainEqual(
      expect.objectContaining({ step: 'runner.spawn', outcome: 'skipped' }),
    );
    expect(usage).toMatchObject({ inputTokens: 200, outputTokens: 20 });
    expect(machine.lines('effects')).toEqual(['lookup']);
  });

  journey('reopens Done in a resumed session, and takes a plain reply for an answer', async ({ machine, task }) => {
    machine.work(['--claude', '--warm', '1']);
    const done = await task('do: act build; finish Built');
    await done.reaches('done');
    await until('the idle session to be ended', () => machine.workers().length + machine.seats().length === 0);

    await done.say('do: say It is in dist');
    const view = await done.reaches('in_progress', 2);
    expect(view.next).toMatchObject({ actor: 'user', action: 'message' });
    expect(view.runs[1].finalization.reason).toBe('board_response_waiting');
    const [one, two] = machine.turns();
    expect(two.pid).not.toBe(one.pid);
    expect(two.args).toContain(`--resume=${one.session}`);
    expect(machine.lines('effects')).toEqual(['build']);
  });

  journey('starts fresh, with the history, when the session has gone', async ({ machine, task }) => {
    machine.work(['--claude', '--warm', '0']);
    const lost = await task('do: finish The first answer');
    await lost.reaches('done');
    rmSync(machine.path(`session-${machine.turns()[0].session}`));

    await lost.say('do: finish The second answer');
    expect((await lost.reaches('done', 2)).runs[1].attempts).toBe(2);
    expect(await lost.recorded('run.failed')).toMatchObject([{ code: 'provider_session_missing' }]);
    expect(machine.turns()[1].prompt).toContain('Your result: The first answer');
  });

  journey('stops every process of a run, proves it, and takes a new direction', async ({ machine, task, ledger }) => {
    machine.work();
    const stopped = await task('do: say Going north; daemon; act march north; finish Arrived');
    await machine.reached('north');
    expect(machine.workers()).toHaveLength(3);
    await ledger.stopTask(stopped.id);
    const view = await stopped.reaches('in_progress');
    expect([view.runs[0].state, view.presentation.state]).toEqual(['cancelled', 'resolved']);
    expect(machine.workers()).toEqual([]);
    const { runner } = machine.turns()[0];
    expect(await stopped.recorded('native.local_process_stopped')).toMatchObject([{ processGroupId: runner }]);

    await stopped.say('do: say Going south; finish Arrived');
    expect((await stopped.reaches('done', 2)).runs[1].stopBasis).toBe('proved');
    expect([await stopped.words(0), await stopped.words(1)]).toEqual([['Going north'], ['Going south']]);
    expect(machine.turns()[1].prompt).toContain('Unknown outcome: Bash');
    expect(machine.lines('effects')).toEqual(['march']);
  });

  journey('ends the run of a task that is cancelled', async ({ machine, task, ledger }) => {
    machine.work();
    const cancelled = await task('do: wait never');
    await machine.reached('never');
    await ledger.editTask(cancelled.id, { status: 'cancelled' });
    expect((await cancelled.reaches('cancelled')).runs[0].failure?.code).toBe('task_cancelled');
    expect(machine.workers()).toEqual([]);
  });

  journey('asks a question, gets its answer, and can block', async ({ machine, task, ledger }) => {
    machine.work(['--claude'], { REAL_BRIDGE: 'yes' });
    const asking = await task('do: ask Which colour?');
    const { requests, presentation } = await asking.reaches('in_review');
    expect([requests[0].prompt, presentation.state]).toEqual(['Which colour?', 'waiting_for_user']);

    await ledger.answerRequest(asking.id, requests[0].id, { answer: 'Blue. do: block No blue paint' });
    expect((await asking.reaches('blocked', 2)).blocker).toEqual({
      owner: 'a person',
      unblockAction: 'Fix: No blue paint',
    });
    expect(machine.turns()[1].prompt).toContain('Answer: Blue.');
  });

  journey('leaves a turn that claims nothing to the ledger', async ({ machine, task }) => {
    machine.work();
    const vague = await task('do: act once');
    expect((await vague.reaches('in_review', 2)).statusReason).toBe('no_live_path');
    expect(machine.turns()[1].prompt).toContain('did not report the task complete');
    expect(machine.lines('effects')).toEqual(['once']);
  });

  journey('lets two tasks take turns in one workspace, while a third runs beside them', async ({ machine, task }) => {
    machine.work(['--claude', '--concurrency', '3', '--workspaces', machine.workspace]);
    const workspace = `../${machine.agent}`;
    const first = await task('do: act first holding; finish One', { workspace });
    await machine.reached('holding');
    const second = await task('do: act second; finish Two', { workspace });
    await (await task('do: act beside; finish Three')).reaches('done');
    expect(await second.view()).toMatchObject({
      runs: [],
      presentation: { state: 'waiting', reason: 'workspace_busy' },
    });

    machine.open('holding');
    await Promise.all([first.reaches('done'), second.reaches('done')]);
    expect(machine.lines('effects')).toEqual(['first', 'beside', 'second']);
    const [one, beside, two] = machine.turns().map(({ cwd }) => cwd);
    expect([one === two, one === beside, one.startsWith(`${machine.workspace}/`)]).toEqual([true, false, true]);
  });

  journey('tries again after passing trouble, but not after a failed sign-in', async ({ machine, task }) => {
    machine.work(['--claude', '--concurrency', '2']);
    const [passing, lasting] = [
      await task('do: say Hello; fail overloaded'),
      await task('do: fail authentication_failed'),
    ];
    expect((await passing.reaches('blocked')).runs).toMatchObject([
      { attempts: 3, failure: { code: 'native_session_retry_exhausted', originalCode: 'native_provider_unavailable' } },
    ]);
    expect((await lasting.reaches('blocked')).runs).toMatchObject([
      { attempts: 1, failure: { code: 'native_provider_auth_failed' } },
    ]);
  });

  journey('keeps no session warm that has work going on outside a run', async ({ machine, task }) => {
    machine.work();
    await (await task('do: daemon; finish Serving')).reaches('done');
    expect(machine.workers()).toEqual([]);

    await (await task('do: later woken; finish Sleeping')).reaches('done');
    expect(machine.workers()).toHaveLength(2);
    machine.open('woken');
    await until('the session to be ended', () => machine.workers().length === 0);
  });
}
