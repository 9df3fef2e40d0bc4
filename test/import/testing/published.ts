import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const paperclipVersion = '2026.916.1';

const run = promisify(execFile);

export interface Published {
  folder: string;
  /** Runs a script under Paperclip's Node, and gives what it printed last as JSON. See `load-published.js`. */
  run(script: string | URL, ...args: string[]): Promise<unknown>;
}

/**
 * Installs Paperclip's published packages, without their install scripts, unless the folder already has them. They
 * take about 750 MB and need Node 24, which PAPERCLIP_NODE names if this process is older. Its server is never started.
 */
export async function installPaperclip(
  folder = process.env.PAPERCLIP_DIR ?? join(tmpdir(), `runledger-paperclip-${paperclipVersion}`),
): Promise<Published> {
  const node = process.env.PAPERCLIP_NODE ?? process.execPath;
  const version = (await run(node, ['--version'])).stdout.trim();
  if (parseInt(version.slice(1)) < 24) throw new Error(`Paperclip needs Node 24, not ${version}. Set PAPERCLIP_NODE.`);
  const PATH = dirname(node) + delimiter + process.env.PATH;

  // npm writes this file last, so an install that was cut short is done again.
  if (!existsSync(join(folder, 'node_modules/.package-lock.json'))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{}');
    const packages = ['server', 'db'].map((name) => `@paperclipai/${name}@${paperclipVersion}`);
    const flags = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund', '--prefix', folder];
    await run('npm', ['install', ...flags, ...packages], { cwd: folder, env: { ...process.env, PATH } });
  }

  // Paperclip's code gets none of this process's variables, and a home of its own.
  const env = { PATH, HOME: folder, PAPERCLIP_DIR: folder, PAPERCLIP_TELEMETRY_DISABLED: '1', DO_NOT_TRACK: '1' };
  return {
    folder,
    async run(script, ...args) {
      const path = script instanceof URL ? fileURLToPath(script) : script;
      const { stdout } = await run(node, [path, ...args], { cwd: folder, env, maxBuffer: 2 ** 28 });
      return JSON.parse(stdout.trimEnd().split('\n').at(-1));
    },
  };
}
