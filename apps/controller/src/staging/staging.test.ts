import { describe, expect, it } from '@jest/globals';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileName } from '../state/files.js';
import { newFolder } from '../testing/turns.js';
import { returnCredentials, scopeCredentials, type ScopedCredentials } from './credentials.js';
import { stagePack } from './pack.js';

describe('scoped credentials', () => {
  function scoped() {
    const source = join(newFolder(), 'auth.json');
    writeFileSync(source, '{"n":0}');
    let made!: ScopedCredentials;
    scopeCredentials(source, join(newFolder(), 'home'), undefined, (credentials) => (made = credentials));
    return { ...made, outcome: () => [returnCredentials(made), readFileSync(source, 'utf8'), existsSync(made.copy)] };
  }

  it('go back once, even if the controller died before it removed the copy', () => {
    const { source, copy, outcome } = scoped();
    expect(statSync(copy).mode & 0o777).toBe(0o600);
    writeFileSync(copy, '{"n":1}');
    expect(outcome()).toEqual(['copied_back', '{"n":1}', false]);
    writeFileSync(copy, '{"n":1}');
    expect(outcome()).toEqual(['unchanged', '{"n":1}', false]);
    writeFileSync(copy, '{"n":1}');
    writeFileSync(source, '{"n":2}');
    expect(outcome()).toEqual(['source_changed', '{"n":2}', false]);
  });

  it.each([
    ['half a file', (copy: string) => writeFileSync(copy, '{"n":'), 'copy_damaged'],
    ['an empty file', (copy: string) => writeFileSync(copy, ''), 'copy_damaged'],
    ['a link', (copy: string) => (rmSync(copy), symlinkSync(scoped().source, copy)), 'copy_damaged'],
    ['nothing', (copy: string) => rmSync(copy), 'unchanged'],
  ])('are not overwritten with %s', (_, damage, expected) => {
    const { copy, outcome } = scoped();
    damage(copy);
    expect(outcome()).toEqual([expected, '{"n":0}', false]);
  });
});

describe('a pack', () => {
  function packed() {
    const [pack, workspace] = [newFolder(), newFolder()];
    mkdirSync(join(pack, 'lib'));
    writeFileSync(join(pack, 'lib/tool'), 'one', { mode: 0o755 });
    symlinkSync('lib/tool', join(pack, 'link'));
    return { workspace, tool: join(workspace, 'lib/tool'), stage: () => stagePack(pack, workspace) };
  }

  it('copies only what differs in content or mode', async () => {
    const { workspace, tool, stage } = packed();
    expect([await stage(), await stage(), readlinkSync(join(workspace, 'link'))]).toEqual([2, 0, 'lib/tool']);
    writeFileSync(tool, 'two');
    expect([await stage(), readFileSync(tool, 'utf8')]).toEqual([1, 'one']);
    chmodSync(tool, 0o644);
    expect([await stage(), statSync(tool).mode & 0o100]).toEqual([1, 0o100]);
  });

  it('never writes through a link', async () => {
    const { workspace, tool, stage } = packed();
    const outside = newFolder();
    writeFileSync(join(outside, 'tool'), 'mine');
    symlinkSync(outside, join(workspace, 'lib'));
    await expect(stage()).rejects.toThrow('is in the way');
    rmSync(join(workspace, 'lib'));
    mkdirSync(join(workspace, 'lib'));
    symlinkSync(join(outside, 'tool'), tool);
    await stage();
    expect([readFileSync(join(outside, 'tool'), 'utf8'), readFileSync(tool, 'utf8')]).toEqual(['mine', 'one']);
  });
});

it('gives every id a file name of its own that is no path', () => {
  const names = ['repo', 'Repo', '..', '../repo', '/repo', '.git', '-rf', '_task-repo', '😀'.repeat(120)].map(fileName);
  expect([names[0], new Set(names).size]).toEqual(['repo', names.length]);
  for (const name of names) expect(name).toMatch(/^[\w+][\w.+-]{0,99}$/);
});
