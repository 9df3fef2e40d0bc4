import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { RunOptions } from '@runledger/client';
import { Family, type Leader } from '../processes/family.js';
import { hasCode, isAlive, ownIdentity } from '../processes/identity.js';
import { type Job, RunnerFolder } from '../runner/folder.js';
import type { ScopedCredentials } from '../staging/credentials.js';
import { ifPresent, JsonFile } from './files.js';

export type Claim = RunOptions & { id: string; sessionId: string; sourceInstanceId: string };

export interface Attempt {
  /** Written before it is sent. Sending it again is how a successor learns what became of it. */
  claim: Claim;
  /** The highest generation that this seat can hold. A higher one is somebody else's. */
  run?: { id: string; generation: number };
  job?: Job;
  /** This seat has told the ledger, or is about to, that the attempt failed. */
  failing?: boolean;
  /** Another controller has the run. */
  fenced?: boolean;
}

export interface Warmth {
  run: { id: string; generation: number };
  sessionId: string;
  job: Job;
  since: number;
}

/** Each part is written before what it names can come to be, so that a successor finds all there is to clean up. */
export interface SeatRecord {
  taskId?: string;
  attempt?: Attempt;
  runner?: Leader;
  warm?: Warmth;
  credentials?: ScopedCredentials;
  finalizer?: Leader;
}

const { pid, fingerprint } = ownIdentity();
const me = `${pid} ${fingerprint} ${hostname()}`;

/** All that this machine holds of one task. One controller owns it, and any other may take it once that one is dead. */
export class Seat {
  readonly folder: RunnerFolder;
  readonly #file: JsonFile<SeatRecord>;
  record: SeatRecord;
  /** Its job only waits for a person, and so does not count against the concurrency. */
  isWaiting = false;

  private constructor(readonly path: string) {
    this.folder = new RunnerFolder(join(path, 'runner'));
    this.#file = new JsonFile(join(path, 'seat.json'));
    this.record = this.#file.read() ?? {};
  }

  static open(path: string): Seat | undefined {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return Seat.take(path);
  }

  /** Owners are numbered links, and only one of several rivals can make the next. */
  static take(path: string): Seat | undefined {
    return ifPresent(() => {
      const owners = readdirSync(path).filter((name) => name.startsWith('owner.')).length;
      const owner = owners === 0 ? undefined : readlinkSync(join(path, `owner.${owners}`));
      if (owner === me) return new Seat(path);
      if (owner !== undefined && !isDead(owner)) return undefined;
      try {
        symlinkSync(me, join(path, `owner.${owners + 1}`));
      } catch (error) {
        if (hasCode(error, 'EEXIST')) return undefined;
        throw error;
      }
      return new Seat(path);
    });
  }

  save(changes: SeatRecord): void {
    this.record = { ...this.record, ...changes };
    this.#file.write(this.record);
  }

  note(changes: Partial<Attempt>): void {
    if (this.record.attempt) this.save({ attempt: { ...this.record.attempt, ...changes } });
  }

  get runnerIsAlive(): boolean {
    return this.record.runner !== undefined && isAlive(this.record.runner);
  }

  /** The runner and everything that it started. */
  family(): Family | undefined {
    const agent = this.folder.agent.read();
    return this.record.runner && new Family(this.record.runner, ...(agent ? [agent] : []));
  }

  /** It goes in one step, so that no rival can take half a seat. */
  remove(): void {
    const removed = join(this.path, '..', '..', `removed-${randomUUID()}`);
    renameSync(this.path, removed);
    rmSync(removed, { recursive: true, force: true });
  }
}

/** Nothing is known here of another host's processes. */
function isDead(owner: string): boolean {
  const [ownerPid, ownerFingerprint = '', ...host] = owner.split(' ');
  return host.join(' ') === hostname() && !isAlive({ pid: Number(ownerPid), fingerprint: ownerFingerprint });
}
