import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bridgeName } from '../bridge/calls.js';
import { drivers } from '../drivers/index.js';
import type { Exit } from '../drivers/translator.js';
import { identify } from '../processes/identity.js';
import { lastLines } from '../state/files.js';
import type { Job, RunnerFolder } from './folder.js';

const bridgeProgram = fileURLToPath(new URL('../bridge/main.js', import.meta.url));

/** Scripts write to /dev/stdout, which would empty a file. So a command gets a pipe, drained by `cat` and not the runner. */
const throughPipe = 'command -p mkfifo "$0" && (trap "" TERM; command -p cat < "$0" &) && exec "$@" > "$0"';

/** The provider's process. It stays in the runner's group. */
export class Agent {
  exit: Exit | undefined;
  readonly #child: ChildProcess;

  constructor(folder: RunnerFolder, job: Job, input: string) {
    const { program, cwd } = job;
    const driver = drivers[program.driver];
    const server = { command: process.execPath, args: [bridgeProgram, folder.calls] };
    writeFileSync(folder.mcpConfig, JSON.stringify({ mcpServers: { [bridgeName]: server } }));
    const own = driver.args(job, { ...server, configFile: folder.mcpConfig });
    const piped = ['-c', throughPipe, folder.pipe, program.file, ...own];
    const [file, args] = program.driver === 'command' ? ['/bin/sh', piped] : [program.file, own];

    // Node's pipes are sockets, which a program cannot open as /dev/stdin.
    if (!driver.staysWarm) writeFileSync(folder.stdin, input);
    const stdin = driver.staysWarm ? 'pipe' : openSync(folder.stdin, 'r');
    const stdio = [stdin, openSync(folder.stdout, 'a'), openSync(folder.stderr, 'a')] as const;
    const env = { ...process.env, PWD: cwd, RUNLEDGER_MCP_CONFIG: folder.mcpConfig };
    this.#child = spawn(file, args, { cwd, env, stdio: [...stdio] });
    for (const descriptor of stdio) if (descriptor !== 'pipe') closeSync(descriptor);

    // 127 is what a shell says of a program that it cannot start.
    this.#child.on('error', ({ message }) => (this.exit = { status: 127, stderr: message }));
    this.#child.on('exit', (status) => (this.exit = { status, stderr: lastLines(folder.stderr) }));
    this.#child.stdin?.on('error', () => undefined);
    const identity = identify(this.#child.pid);
    if (identity) folder.agent.write(identity);
    this.send(input);
  }

  /** Only an agent that stays warm is listening. */
  send(input: string): void {
    this.#child.stdin?.write(input);
  }

  closeInput(): void {
    this.#child.stdin?.end();
  }
}
