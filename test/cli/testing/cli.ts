import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { afterAll } from '@jest/globals';

export const bin = resolve('dist/apps/cli/src/main.js');

const root = realpathSync(mkdtempSync(join(tmpdir(), 'runledger-cli-')));
const onPath = join(root, 'bin');
mkdirSync(onPath);
symlinkSync(bin, join(onPath, 'runledger'));

const running = new Set<{ stop(): Promise<unknown> }>();
afterAll(async () => {
  await Promise.all([...running].map((child) => child.stop()));
  rmSync(root, { recursive: true, force: true });
});

export interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
}

/** A user with `runledger` on their PATH, and a home of their own, so that no test can find another's server. */
export function user(variables: Options['env'] = {}) {
  const home = mkdtempSync(join(root, 'home-'));
  const PATH = [onPath, dirname(process.execPath), process.env.PATH].join(delimiter);

  function launch(program: string, args: string[], { env, cwd = home, input = '' }: Options = {}) {
    const child = spawn(program, args, { cwd, env: { PATH, HOME: home, ...variables, ...env } });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.stdin.on('error', () => {}).end(input);
    const ended = once(child, 'close').then(([status]) => (running.delete(handle), { status, ...output }));
    const handle = { child, output, ended, stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), ended) };
    running.add(handle);
    return handle;
  }

  const start = (args: string[], options?: Options) => launch(process.execPath, [bin, ...args], options);
  const run = (args: string[], options?: Options) => start(args, options).ended;
  async function succeed(...args: string[]) {
    const { status, stdout, stderr } = await run(args);
    if (status !== 0) throw new Error(`runledger ${args.join(' ')} ended with ${status}: ${stderr}`);
    return stdout;
  }

  return {
    home,
    launch,
    start,
    run,
    text: succeed,
    json: async (...args: string[]) => JSON.parse(await succeed(...args, '--json')),
    shell: (line: string, options?: Options) => launch('bash', ['-o', 'pipefail', '-c', line], options).ended,
    file(name: string, content: string) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), content);
      return name;
    },
  };
}
