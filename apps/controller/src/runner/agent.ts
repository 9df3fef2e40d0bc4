import { type ChildProcess, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bridgeName } from '../bridge/calls.js';
import { drivers } from '../drivers/index.js';
import type { Exit } from '../drivers/translator.js';
import { identify } from '../processes/identity.js';
import { lastLines, withFile } from '../state/files.js';
import type { Job, RunnerFolder } from './folder.js';

const bridgeProgram = fileURLToPath(new URL('../bridge/main.js', import.meta.url));

/** The provider's process. It stays in the runner's group. */
export class Agent {
  exit: Exit | undefined;
  readonly #child: ChildProcess;

  constructor(
    folder: RunnerFolder,
    private readonly job: Job,
  ) {
    const server = { command: process.execPath, args: [bridgeProgram, folder.calls] };
    writeFileSync(folder.mcpConfig, JSON.stringify({ mcpServers: { [bridgeName]: server } }));
    const args = drivers[job.program.driver].args(job, { ...server, configFile: folder.mcpConfig });
    const env = { ...process.env, PWD: job.cwd, RUNLEDGER_MCP_CONFIG: folder.mcpConfig };
    this.#child = withFile(folder.stdout, 'a', (stdout) =>
      withFile(folder.stderr, 'a', (stderr) =>
        spawn(job.program.file, args, { cwd: job.cwd, env, stdio: ['pipe', stdout, stderr] }),
      ),
    );
    // 127 is what a shell says of a program that it cannot start.
    this.#child.on('error', ({ message }) => (this.exit = { status: 127, stderr: message }));
    this.#child.on('exit', (status) => (this.exit = { status, stderr: lastLines(folder.stderr) }));
    // A command is free to ignore its input.
    this.#child.stdin?.on('error', () => undefined);
    const identity = identify(this.#child.pid);
    if (identity) folder.agent.write(identity);
  }

  send(prompt: string): void {
    const driver = drivers[this.job.program.driver];
    this.#child.stdin?.write(driver.input(prompt));
    if (!driver.staysWarm) this.closeInput();
  }

  closeInput(): void {
    this.#child.stdin?.end();
  }
}
