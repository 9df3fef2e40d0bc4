import { beforeAll, describe, expect } from '@jest/globals';
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { temporaryFolder } from '../support/server.js';
import { journeys } from './testing/journey.js';
import { type Machine, until } from './testing/machine.js';

const mockModel = fileURLToPath(new URL('testing/mock-model.js', import.meta.url));

(process.env.RUNLEDGER_REAL_AGENTS ? describe : describe.skip)("the makers' own programs, against a mock model", () => {
  const programs = { claude: '', codex: '' };
  beforeAll(async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'package.json'), '{}');
    const install = ['install', '--ignore-scripts', '--no-audit', '@openai/codex', '@anthropic-ai/claude-code'];
    await promisify(execFile)('npm', [...install, '--prefix', folder], { cwd: folder });
    const vendor = join(folder, `node_modules/@openai/codex-linux-${process.arch}/vendor`);
    programs.codex = join(vendor, readdirSync(vendor)[0], 'bin/codex');
    programs.claude = join(folder, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`);
  }, 600_000);
  const journey = journeys();

  /** A machine's controller has an empty HOME, and no variable of this process. */
  function flags(machine: Machine, driver: keyof typeof programs) {
    const inside = `'${process.execPath}' '${mockModel}' '${machine.folder}' ${driver} '${programs[driver]}'`;
    const script = `PATH=/usr/sbin:/usr/bin:/sbin:/bin exec unshare -rn sh -c 'ip link set lo up && exec "$@"' sh ${inside} "$@"`;
    return [`--${driver}`, '--bin', machine.program('isolated', script)];
  }
  const requests = (machine: Machine) => machine.lines('requests').map((line) => JSON.parse(line));

  for (const [driver, sessions] of [
    ['claude', '.claude/projects'],
    ['codex', '.codex/sessions'],
  ] as const) {
    journey(
      `${driver}: a turn, the bridge, a resume, and a session that has gone`,
      async ({ machine, task, ledger }) => {
        const first = machine.work(flags(machine, driver));
        const real = await task('The word is tangerine. do: ask Which colour?');
        const [question] = (await real.reaches('in_review')).requests;
        expect(question.prompt).toBe('Which colour?');
        await ledger.answerRequest(real.id, question.id, { answer: 'do: finish Painted' });
        await real.reaches('done', 2);
        expect(await ledger.getTranscript(await real.run())).toMatchObject({
          summary: 'Painted',
          finalAnswer: 'Over.',
        });
        expect(await real.recorded(driver === 'claude' ? 'run.attached' : 'session.resumed')).toHaveLength(1);

        await first.end('SIGTERM');
        writeFileSync(machine.path('sign-in'), '{}');
        machine.work([...flags(machine, driver), '--credentials', machine.path('sign-in')]);
        for (const runs of [3, 4]) {
          await real.say('do: finish Painted again');
          const view = await real.reaches('done', runs);
          expect(await real.recorded('session.resumed')).toHaveLength(1);
          expect(requests(machine).at(-1).conversation).toContain('tangerine');
          expect(view.usage).toMatchObject({ inputTokens: 20 * runs, outputTokens: 10 * runs });
        }

        rmSync(machine.path(`home/${sessions}`), { recursive: true });
        await real.say('do: finish Started over');
        await real.reaches('done', 5);
        expect(await real.recorded('run.failed')).toMatchObject([{ code: 'provider_session_missing' }]);
      },
    );
  }

  journey('claude: runs no shell command under conservative permissions', async ({ machine, task }) => {
    machine.work(flags(machine, 'claude'));
    const denied = await task('do: shell touch made');
    await denied.reaches('in_review', 2);
    expect(existsSync(join(machine.workspace, 'made'))).toBe(false);
    expect(await denied.recorded('harness.diagnostic', 0)).toMatchObject([
      { prpEvent: { payload: { code: 'permission_denied', classification: 'Bash' } } },
    ]);
  });

  journey(
    'claude: is held, and its shell ended, when the runner is killed in mid-action',
    async ({ machine, task }) => {
      machine.work([...flags(machine, 'claude'), '--', '--allowedTools=Bash']);
      const slow = machine.program('slow', `echo once >> ${machine.path('effects')}; while :; do sleep 1; done`);
      const cut = await task(`do: shell ${slow}`);
      await until('the effect', () => machine.lines('effects').length > 0);
      machine.killRunners();
      expect((await cut.reaches('blocked')).runs).toMatchObject([{ failure: { code: 'action_outcome_unknown' } }]);
      expect([machine.lines('effects'), machine.workers()]).toEqual([['once'], []]);
    },
  );
});
