import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect, isAlive, readProcessFile } from '../../../apps/controller/src/processes/identity.js';
import type { Notice } from '../../../apps/controller/src/settings.js';

const cli = fileURLToPath(new URL('../../../dist/apps/cli/src/main.js', import.meta.url));
const scriptedAgent = fileURLToPath(new URL('scripted-agent.js', import.meta.url));

export async function until<Value>(what: string, read: () => Value | Promise<Value>, limitMs = 150_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(50)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

function directoryOf(pid: number) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}

export interface Turn {
  pid: number;
  runner: number;
  session: string;
  prompt: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

/** A folder with one agent's controllers and all that they start. The only `claude` on their PATH is the scripted one. */
export class Machine {
  readonly folder = mkdtempSync(join(tmpdir(), 'runledger-work-'));
  readonly agent = basename(this.folder);
  readonly workspace = this.path('workspace');
  readonly notices: Notice[] = [];
  readonly #before = inspect(process.pid)?.startTicks ?? 0;

  constructor(private readonly server: { url: string; token: string }) {
    for (const name of ['bin', 'home', 'workspace']) mkdirSync(this.path(name));
    this.program('bin/claude', `exec '${process.execPath}' '${scriptedAgent}' '${this.folder}' "$@"`);
  }

  path(name: string) {
    return join(this.folder, name);
  }

  program(name: string, script: string) {
    writeFileSync(this.path(name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return this.path(name);
  }

  work(flags = ['--claude'], env: Record<string, string> = {}) {
    const args = [cli, 'work', '--json', '--agent', this.agent, '--state', this.path('state'), ...flags];
    const { url: RUNLEDGER_URL, token: RUNLEDGER_TOKEN } = this.server;
    const child = spawn(process.execPath, args, {
      cwd: this.workspace,
      env: { PATH: this.path('bin'), HOME: this.path('home'), RUNLEDGER_URL, RUNLEDGER_TOKEN, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const notices: (Notice & { at: string })[] = [];
    let stderr = '';
    createInterface(child.stdout).on('line', (line) =>
      [notices, this.notices].map((list) => list.push(JSON.parse(line))),
    );
    child.stderr.on('data', (chunk) => (stderr += chunk));
    const ended = once(child, 'close').then(([status]) => ({ status, stderr }));
    return {
      ended,
      notices,
      told: (event: string) =>
        until(`"${event}"`, () => {
          const notice = notices.find((told) => told.event === event);
          if (!notice && child.exitCode !== null) throw new Error(`The controller ended: ${stderr}`);
          return notice;
        }),
      end: (signal: NodeJS.Signals) => (child.kill(signal), ended),
    };
  }

  lines(name: string) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), 'utf8').split('\n').slice(0, -1) : [];
  }

  turns(): Turn[] {
    return this.lines('turns').map((line) => JSON.parse(line));
  }

  reached(gate: string) {
    return until(`the agent to reach ${gate}`, () => this.lines('reached').includes(gate));
  }

  open(gate: string) {
    writeFileSync(this.path(`open-${gate}`), '');
  }

  /** Every process that was started here has this folder among its arguments, or works in it. */
  processes() {
    return readdirSync('/proc').flatMap((name) => {
      const found = /^\d+$/.test(name) ? inspect(Number(name)) : undefined;
      const words = found && found.startTicks >= this.#before ? readProcessFile(found.pid, 'cmdline') : undefined;
      if (!found || !words || !`${words}${directoryOf(found.pid)}`.includes(this.folder)) return [];
      const role = words.includes('\0work\0') ? 'controller' : words.includes('runner/main.js') ? 'runner' : 'agent';
      return [{ ...found, role, words }];
    });
  }

  /** The runners, and what they started. */
  workers() {
    return this.processes().filter(({ role }) => role !== 'controller');
  }

  kill(target: { pid: number; fingerprint: string }) {
    try {
      if (isAlive(target)) process.kill(target.pid, 'SIGKILL');
    } catch (error) {
      if (isAlive(target)) throw error;
    }
  }

  killRunners() {
    for (const runner of this.processes().filter(({ role }) => role === 'runner')) this.kill(runner);
  }

  seats() {
    const state = this.path('state');
    return readdirSync(state).flatMap((name) =>
      readdirSync(join(state, name, 'seats')).map((seat) => join(state, name, 'seats', seat)),
    );
  }

  async remove() {
    await until('the processes to end', () => this.processes().map((found) => this.kill(found)).length === 0);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
