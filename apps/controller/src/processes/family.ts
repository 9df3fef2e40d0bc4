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
/** Time for a process that is asked to stop to save its state. */
export const graceMs = 3000;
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

interface Census {
  /** Oldest first. */
  members: Process[];
  sessions: number[];
  /** Others are in a session with the leader's number, and nothing shows whether that session is still ours. */
  hasStrangers: boolean;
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

  /** `recent` is a census of a moment ago. Its sessions are still ours, though the members that showed it may be dead. */
  census(recent?: Census): Census {
    const since = startTicksOf(this.leader);
    const younger = readdirSync('/proc')
      .flatMap((name) => (/^\d+$/.test(name) ? (inspect(Number(name)) ?? []) : []))
      .filter(({ startTicks }) => startTicks >= since)
      .sort((a, b) => a.startTicks - b.startTicks || a.pid - b.pid);
    const own = new Set(younger.filter((found) => this.#isKnown(found) || this.#isMarked(found)));
    // The kernel gives a pid out again only when no session has that number.
    const isReused = (session: number): boolean => younger.some((found) => found.pid === session && !own.has(found));
    const sessions = new Set(recent?.sessions.filter((session) => !isReused(session)));
    for (let size = -1; size < own.size;) {
      size = own.size;
      const parents = new Set([...own].map(({ pid }) => pid));
      // Somebody else's daemon can start a process with our marker, and that does not make the daemon's session ours.
      for (const { pid, session } of own) if (session === pid || session === this.leader.pid) sessions.add(session);
      for (const found of younger) if (parents.has(found.parent) || sessions.has(found.session)) own.add(found);
    }
    for (const { pid, fingerprint } of own) this.#known.set(pid, fingerprint);
    const members = younger.filter((found) => own.has(found) && found.pid !== process.pid);
    const inGroup = younger.some((found) => !own.has(found) && found.session === this.leader.pid);
    return {
      members,
      sessions: [...sessions].filter((session) => members.some((member) => member.session === session)),
      hasStrangers: inGroup && !isReused(this.leader.pid),
    };
  }

  isGone(): boolean {
    const { members, hasStrangers } = this.census();
    return members.length === 0 && !hasStrangers;
  }

  /** Asks first, if given time to. Says whether all are gone. */
  async end(askMs = 0): Promise<boolean> {
    const killAt = performance.now() + askMs;
    for (let recent: Census | undefined; ;) {
      const first = recent === undefined;
      const { members, hasStrangers } = (recent = this.census(recent));
      if (members.length === 0) return !hasStrangers;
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
