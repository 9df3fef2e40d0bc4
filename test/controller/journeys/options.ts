import { expect } from '@jest/globals';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Journey } from '../testing/journey.js';
import { until } from '../testing/machine.js';

export function options(journey: Journey) {
  journey('approves only the bridge, and leaves no token within reach', async ({ machine, task, token }) => {
    const env = {
      DATABASE_URL: 'postgres://ledger',
      AUTH: `Bearer ${token}`,
      RUNLEDGER_TENANT: 'default',
      EDITOR: 'ed',
    };
    machine.work(['--claude', '--', '--model', 'small'], env);
    await task('do: wait going');
    await machine.reached('going');
    const [turn] = machine.turns();
    expect(turn.args.filter((arg) => /allowed|permission|model|small/i.test(arg) && !arg.includes('/'))).toEqual([
      '--allowedTools=mcp__runledger__finish,mcp__runledger__block,mcp__runledger__ask',
      '--permission-mode=dontAsk',
      '--model',
      'small',
    ]);
    const ours = ['RUNLEDGER_MCP_CONFIG', 'RUNLEDGER_PROCESS_MARKER', 'RUNLEDGER_TASK_ID'];
    const names = Object.keys(turn.env).filter((name) => !['OLDPWD', 'SHLVL', '_'].includes(name));
    expect(names.sort()).toEqual(['EDITOR', 'HOME', 'PATH', 'PWD', ...ours]);

    const [seat] = machine.seats();
    expect(statSync(seat).mode & 0o077).toBe(0);
    const files = readdirSync(seat, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const kept = files.flatMap(({ parentPath, name }) =>
      name.endsWith('.tmp') ? [] : readFileSync(join(parentPath, name), 'utf8'),
    );
    expect(kept.filter((text) => text.includes(token) || text.includes('"token"'))).toEqual([]);
    expect(readFileSync(`/proc/${turn.runner}/environ`, 'utf8')).not.toContain(token);
  });

  journey('stages a pack only where a digest differs, and says when it cannot', async ({ machine, task }) => {
    mkdirSync(machine.path('pack/tools'), { recursive: true });
    machine.program('pack/tools/run', 'echo Staged');
    machine.work(['--pack', machine.path('pack'), '--', './tools/run']);
    async function staging(status = 'done') {
      const packed = await task('Run it');
      await packed.reaches(status);
      const steps = (await packed.recorded('run.startup.step')).filter((step) => step?.step === 'pack.stage');
      return [...steps.map((step) => step?.outcome), ...(await packed.words())];
    }
    expect(await staging()).toEqual(['ok', 'Staged\n']);
    expect(await staging()).toEqual(['skipped', 'Staged\n']);
    machine.program('workspace/tools/run', 'echo Edited');
    expect(await staging()).toEqual(['ok', 'Staged\n']);

    rmSync(machine.path('workspace/tools'), { recursive: true });
    writeFileSync(machine.path('workspace/tools'), 'mine');
    expect(await staging('blocked')).toEqual(['failed', 'failed', 'failed']);
  });

  journey('keeps scoped credentials on detach, and copies them back once', async ({ machine, task }) => {
    const original = machine.path('sign-in.json');
    writeFileSync(original, '{"turn":0}');
    const flags = ['--claude', '--credentials', original];
    const first = machine.work(flags);
    const signedIn = await task('do: refresh {"turn":1}; wait going; finish One');
    await machine.reached('going');
    await first.end('SIGTERM');
    const copy = machine.turns()[0].env.RUNLEDGER_CREDENTIALS;
    expect([readFileSync(original, 'utf8'), readFileSync(copy, 'utf8')]).toEqual(['{"turn":0}', '{"turn":1}']);

    await machine.work(flags).told('run_adopted');
    machine.open('going');
    await signedIn.reaches('done');
    expect([readFileSync(original, 'utf8'), existsSync(copy)]).toEqual(['{"turn":1}', false]);
    expect(machine.notices.filter(({ event }) => event === 'credentials_returned')).toHaveLength(1);
  });

  journey("spends the ledger's budget on --finalize, and a Retry runs only that", async ({ machine, task, ledger }) => {
    const finalize = `echo "$RUNLEDGER_RUN_ID $PWD $RUNLEDGER_TOKEN" >> ../finalized; test -e ../open-delivery`;
    machine.work(['--claude', '--finalize', finalize]);
    const saved = await task('do: act work; finish Worked');
    const view = await saved.reaches('in_review');
    expect(view.runs).toMatchObject([{ state: 'succeeded', finalization: { phase: 'terminal_failure', failures: 3 } }]);
    expect(machine.lines('finalized')).toHaveLength(3);

    machine.open('delivery');
    expect(await ledger.retryTask(saved.id, view.runs[0].id)).toMatchObject({ strategy: 'finalize_result' });
    await saved.reaches('done');
    expect(machine.lines('finalized')).toEqual(Array(4).fill(`${view.runs[0].id} ${machine.workspace} `));
    expect([machine.turns().length, machine.lines('effects')]).toEqual([1, ['work']]);
  });

  journey("ends a killed controller's --finalize before it runs it again", async ({ machine, task }) => {
    const script = `echo $$ >> ${machine.path('finalized')}; until test -e ../open-delivery; do /bin/sleep 0.1; done`;
    const flags = ['--claude', '--finalize', `exec ${machine.program('deliver', script)}`];
    const first = machine.work(flags);
    const saved = await task('do: finish Worked');
    await until('the command', () => machine.lines('finalized').length === 1);
    await first.end('SIGKILL');

    machine.work(flags);
    await until('the command again', () => machine.lines('finalized').length === 2);
    expect(machine.processes().map(({ pid }) => String(pid))).not.toContain(machine.lines('finalized')[0]);
    machine.open('delivery');
    expect((await saved.reaches('done')).runs[0].finalization.failures).toBe(0);
  });

  journey('starts no process when the last gate is shut', async ({ machine, task, proxy, ledger }) => {
    const held = proxy.hold('process_start_requested');
    machine.work();
    const paused = await task('do: act once; finish Done');
    const release = await held;
    await ledger.pauseTask(paused.id);
    release();
    expect((await paused.reaches('in_progress')).runs[0].state).toBe('cancelled');
    expect([machine.turns(), machine.workers()]).toEqual([[], []]);
    await ledger.resumeTask(paused.id);
    await paused.reaches('done', 2);
  });

  journey('refuses what cannot work before it takes a task', async ({ machine }) => {
    const refusals: [string[], number, string, Record<string, string>?][] = [
      [[], 2, 'give --claude, --codex, or a command'],
      [['--permissions', 'full', '--', '/bin/true'], 2, 'go with --claude or --codex'],
      [['--codex'], 1, 'codex is not on the PATH'],
      [['--claude', '--credentials', 'missing'], 1, '--credentials must name a file'],
      [['--claude', '--pack', '..'], 1, 'would be copied into itself'],
      [['--claude'], 1, 'token', { RUNLEDGER_TOKEN: 'wrong' }],
    ];
    for (const [flags, status, words, env] of refusals)
      expect(await machine.work(flags, env).ended).toEqual({ status, stderr: expect.stringContaining(words) });
  });
}
