import { expect } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import type { Journey } from '../testing/journey.js';
import { until } from '../testing/machine.js';

export function plainCommand(journey: Journey) {
  journey('gets the task on stdin, and its output and status are the result', async ({ machine, task, ledger }) => {
    const echo = machine.program(
      'echo',
      `echo In: > /dev/stdout; /bin/cat /dev/stdin > /dev/stdout; /usr/bin/setsid /bin/sh -c '/bin/sleep 600' ${machine.folder} &`,
    );
    machine.work(['--', echo]);
    const plain = await task('Count to $(three), née "3".', { criteria: [{ id: 'counted', description: 'In order' }] });
    await plain.reaches('done');
    const prompt = 'In:\n# Task: A journey\n\nCount to $(three), née "3".\n\n## Criteria\n\n- counted: In order';
    expect(await ledger.getTranscript(await plain.run())).toMatchObject({
      finalAnswer: `${prompt}\n`,
      summary: prompt,
    });
    expect([machine.workers(), await until('no seat', () => machine.seats().length === 0)]).toEqual([[], true]);

    await plain.say('Now backwards.');
    await plain.reaches('done', 2);
    expect((await plain.words())[0]).toContain(
      `Your result: ${prompt}\n\n## New messages\n\nMessage: Now backwards.\n`,
    );
  });

  journey('is not run again after it fails, and its stderr stays out of the ledger', async ({ machine, task }) => {
    const controller = machine.work(['--', machine.program('fail', 'echo Halfway; echo No such table >&2; exit 3')]);
    const failing = await task('Report');
    expect((await failing.reaches('blocked')).runs).toMatchObject([
      { attempts: 1, failure: { code: 'command_failed' } },
    ]);
    expect((await controller.told('attempt_failed')).message).toBe('command_failed: Exit status 3. No such table');
    expect(await failing.words()).toEqual(['Halfway\n']);
    expect(JSON.stringify(await failing.events())).not.toContain('No such table');
  });

  journey('is not run again after its runner is killed, however little it printed', async ({ machine, task }) => {
    const script = `printf Half; echo once >> ${machine.path('effects')}; while :; do /bin/sleep 1; done`;
    // With no environment it has no marker either.
    machine.work(['--', '/usr/bin/env', '-i', machine.program('slow', script)]);
    const cut = await task('Report');
    await until('the effect', () => machine.lines('effects').length > 0);
    machine.killRunners();
    expect((await cut.reaches('blocked')).runs).toMatchObject([{ failure: { code: 'action_outcome_unknown' } }]);
    expect(await cut.recorded('run.replacement_refused')).toMatchObject([{ reason: 'inventory_incomplete' }]);
    expect([await cut.words(), machine.lines('effects'), machine.workers()]).toEqual([['Half'], ['once'], []]);
  });

  journey('has all of a large output recorded, whatever is in it', async ({ machine, task, ledger }) => {
    const output = `${'\0é😀 '.repeat(200_000)}\n${'a line\n'.repeat(100_000)}The end`;
    writeFileSync(machine.path('output'), output);
    machine.work(['--', '/bin/cat', machine.path('output')]);
    const loud = await task('x'.repeat(200_000));
    await loud.reaches('done');
    const deltas = (await loud.recorded('item.delta')).map((payload) => payload?.prpEvent?.payload.text);
    expect(deltas.join('') === readFileSync(machine.path('output'), 'utf8')).toBe(true);
    expect((await ledger.getTranscript(await loud.run(), { limit: 1 })).summary).toMatch(/^a line\n[^]*The end$/);
  });

  for (const remedy of ['ends', 'is attested'] as const) {
    journey(`has no stop proof until a stray member of its group ${remedy}`, async ({ machine, task, ledger }) => {
      const stray = machine.program('stray', `echo $$ >> ../strays; read _ < ../fifo`);
      const flags = [
        '--',
        machine.program('parent', `/usr/bin/mkfifo ../fifo || exit 0; /usr/bin/env -i ${stray} & wait`),
      ];
      const first = machine.work(flags);
      const unproven = await task('Report');
      const pid = Number(await until('the stray', () => machine.lines('strays')[0]));
      await first.end('SIGKILL');
      for (const worker of machine.workers()) if (worker.pid !== pid) machine.kill(worker);

      await machine.work(flags).told('stop_unproven');
      await (await task('Another task')).reaches('done');
      expect(await unproven.view()).toMatchObject({ status: 'blocked', next: { actor: 'operator', action: 'attest' } });
      expect(machine.workers()).toMatchObject([{ pid }]);
      if (remedy === 'ends') machine.kill(machine.workers()[0]);
      else await ledger.attestStop(unproven.id, { runId: await unproven.run(), reason: 'It is harmless' });
      await unproven.say('Once more');
      expect((await unproven.reaches('done', 2)).runs[1].stopBasis).toBe(remedy === 'ends' ? 'proved' : 'attested');
    });
  }
}
