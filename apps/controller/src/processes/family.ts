import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  hasCode,
  identify,
  type Identity,
  inspect,
  isAlive,
  type Process,
  readProcessFile,
  startTicksOf,
} from './identity.js';

export const markerVariable = 'RUNLEDGER_PROCESS_MARKER';
const killWaitMs = 10_000;

/** A process with a session and group of its own. What it starts inherits its marker, even on leaving the group. */
export interface Leader extends Identity {
  marker: string;
}

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The file that takes its output. */
  log: string;
}

/** The program must wait for a line on its input, and end if none comes. So none runs that is not on record. */
export async function startLeader(launch: Launch, record: (leader: Leader) => void): Promise<ChildProcess> {
  const marker = randomUUID();
  const log = openSync(launch.log, 'a');
  const env = { ...launch.env, [markerVariable]: marker };
  const child = spawn(launch.file, launch.args, { cwd: launch.cwd, env, detached: true, stdio: ['pipe', log, log] });
  closeSync(log);
  await once(child, 'spawn');
  child.stdin?.on('error', () => undefined);
  try {
    const identity = identify(child.pid);
    if (!identity) throw new Error(`${launch.file} ended as soon as it started.`);
    record({ ...identity, marker });
    child.stdin?.write('recorded\n');
  } finally {
    child.stdin?.end();
  }
  return child;
}

/** A leader and all that came from it, apart from the calling process. */
export class Family {
  /** Once a process is known to belong it stays known, so that ending its parent does not hide it. */
  readonly #known: Map<number, string>;

  constructor(
    private readonly leader: Leader,
    ...members: Identity[]
  ) {
    this.#known = new Map([leader, ...members].map(({ pid, fingerprint }) => [pid, fingerprint]));
  }

  /** Oldest first. A stranger is in a session with the leader's number, and nothing shows whether that is still ours. */
  census(): { members: Process[]; strangers: Process[] } {
    const since = startTicksOf(this.leader);
    const younger = readdirSync('/proc')
      .flatMap((name) => (/^\d+$/.test(name) ? (inspect(Number(name)) ?? []) : []))
      .filter(({ startTicks }) => startTicks >= since)
      .sort((a, b) => a.startTicks - b.startTicks || a.pid - b.pid);
    const own = new Set(younger.filter((found) => this.#isKnown(found) || this.#isMarked(found)));
    for (let size = 0; size < own.size;) {
      size = own.size;
      const pids = new Set([...own].map(({ pid }) => pid));
      // A member that is still in the leader's session shows that the number has not been given out again.
      if ([...own].some(({ session }) => session === this.leader.pid)) pids.add(this.leader.pid);
      for (const found of younger) if (pids.has(found.parent) || pids.has(found.session)) own.add(found);
    }
    for (const { pid, fingerprint } of own) this.#known.set(pid, fingerprint);
    // The kernel gives a pid out again only when no session has that number.
    const reused = younger.some((found) => found.pid === this.leader.pid && !own.has(found));
    return {
      members: younger.filter((found) => own.has(found) && found.pid !== process.pid),
      strangers: reused ? [] : younger.filter((found) => !own.has(found) && found.session === this.leader.pid),
    };
  }

  isGone(): boolean {
    const { members, strangers } = this.census();
    return members.length + strangers.length === 0;
  }

  /** Asks first, if given time to. Says whether all are gone. */
  async end(graceMs = 0): Promise<boolean> {
    const killAt = performance.now() + graceMs;
    for (let first = true; ; first = false) {
      const { members, strangers } = this.census();
      if (members.length === 0) return strangers.length === 0;
      const overdueMs = performance.now() - killAt;
      if (overdueMs > killWaitMs) return false;
      // Parents go first. One that saw its tool die would report that as the tool's outcome.
      if (overdueMs >= 0) for (const member of members) signal(member, 'SIGKILL');
      else if (first) for (const member of members) signal(member, 'SIGTERM');
      await sleep(20);
    }
  }

  #isKnown({ pid, fingerprint }: Identity): boolean {
    return this.#known.get(pid) === fingerprint;
  }

  #isMarked({ pid }: Identity): boolean {
    return readProcessFile(pid, 'environ')?.includes(`${markerVariable}=${this.leader.marker}`) === true;
  }
}

function signal(target: Identity, name: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(target.pid, name);
  } catch (error) {
    // One that may not be signalled stays in the census, and so its stop stays unproven.
    if (!hasCode(error, 'ESRCH') && !hasCode(error, 'EPERM')) throw error;
  }
}
