import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { readTask } from '@runledger/ledger';
import { faults } from './faults.js';
import { simulate } from './simulate.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const seeds = '400';
const timeoutMs = 300_000;

/** In a process of its own, where a seed is several times cheaper than under jest. */
function runSimulator(cwd: string, ...flags: string[]) {
  const program = ['--import', './test/support/typescript/register.js', 'test/simulation/main.ts'];
  return spawnSync(process.execPath, [...program, ...flags], { cwd, encoding: 'utf8', timeout: timeoutMs });
}

describe('the simulator', () => {
  it(`passes the first ${seeds} seeds, which reach most reason codes`, () => {
    const { status, stdout, stderr } = runSimulator(root, '--seeds', seeds);
    expect(stdout + stderr).toContain(`${seeds} of ${seeds} seeds passed`);
    expect(status).toBe(0);
    expect(Number(/Reached (\d+) of/.exec(stdout)?.[1])).toBeGreaterThanOrEqual(105);
  });

  it('tells the same history each time that a seed is run', async () => {
    const historyOf = async (seed: number) => {
      const history: string[] = [];
      await simulate(seed, { history });
      return history;
    };
    const first = await historyOf(7);
    expect(await historyOf(8)).not.toEqual(first);
    expect(await historyOf(7)).toEqual(first);
  });

  it('hands back its ledger, with every task closed by the calm', async () => {
    const { ledger, tenant, taskIds, failure } = await simulate(7);
    const views = await Promise.all(taskIds.map((id) => readTask(ledger, tenant, id)));
    expect(failure).toBeUndefined();
    expect(views).toMatchObject(taskIds.map((id) => ({ id, next: null })));
  });
});

describe('a fault that is planted in a copy of the source', () => {
  let copy: string;

  beforeAll(() => {
    copy = mkdtempSync(join(tmpdir(), 'runledger-faults-'));
    for (const path of ['package.json', 'libs', 'test/simulation', 'test/support'])
      cpSync(join(root, path), join(copy, path), { recursive: true });
    symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  });

  afterAll(() => rmSync(copy, { recursive: true }));

  it.each(faults)('is caught as $breaks, with a seed and a shrunk history: $name', ({ file, right, wrong, breaks }) => {
    const source = readFileSync(join(root, file), 'utf8');
    expect(source.split(right)).toHaveLength(2);
    writeFileSync(join(copy, file), source.replace(right, wrong));
    const { status, stdout } = runSimulator(copy, '--seeds', '2000');
    writeFileSync(join(copy, file), source);

    expect(stdout).toMatch(new RegExp(`^Seed (\\d+) breaks ${breaks}\\.\nRepeat it with: .+ --seed \\1\n`));
    const [, before, after] = /shrunk from (\d+) steps to (\d+):/.exec(stdout) ?? [];
    expect(Number(after)).toBeLessThan(Number(before));
    expect(status).toBe(1);
  });
});
