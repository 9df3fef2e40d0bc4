import { join } from 'node:path';
import type { Binding } from '@runledger/client';
import type { Session } from '../drivers/driver.js';
import type { Failure } from '../drivers/translator.js';
import type { Identity } from '../processes/identity.js';
import { JsonFile } from '../state/files.js';

/** One attempt's turn, in as much detail as it takes to translate its output. */
export interface Job extends Session {
  binding: Binding;
  cwd: string;
  criteria: { id: string }[];
  directReply: boolean;
  /** How long the session may wait for a follow-up. */
  warmMs: number;
}

/** What a runner needs to do a job. It deletes the file before the agent starts. */
export interface Ticket {
  job: Job;
  prompt: string;
  server: { url: string; token: string };
}

export interface Ending {
  at: number;
  failure: Failure | undefined;
  warm: boolean;
  inventory: { complete: boolean; calls: { id: string; tool: string }[] };
}

/** Replacing this file commits a step of a turn. Bytes of the outbox past `bytes` were never committed. */
export interface Progress {
  /** The part of the agent's output that has been translated. */
  from: number;
  to: number;
  bytes: number;
  events: number;
  begunAt: number;
  /** When the provider began to work. */
  startedAt?: number;
  sessionId?: string;
  /** The size of the outbox when the session was first known to be resumable. */
  resumableFrom?: number;
  ending?: Ending;
}

/** The files through which a controller and a runner talk, so that either can die without the other losing anything. */
export class RunnerFolder {
  /** Becomes `ticket` once the ledger has the runner's identity. */
  readonly draftTicket: JsonFile<Ticket>;
  readonly ticket: JsonFile<Ticket>;
  readonly agent: JsonFile<Identity>;
  readonly progress: JsonFile<Progress>;
  /** The agent writes straight to these, so what it printed is there even if the runner was not. */
  readonly stdout: string;
  readonly stderr: string;
  readonly stdin: string;
  readonly pipe: string;
  readonly calls: string;
  readonly mcpConfig: string;
  readonly home: string;
  /** Holds what belongs to one turn of a warm session. */
  readonly turn: string;
  readonly outbox: string;
  readonly acknowledged: string;

  constructor(readonly path: string) {
    this.draftTicket = new JsonFile(join(path, 'ticket.draft.json'));
    this.ticket = new JsonFile(join(path, 'ticket.json'));
    this.agent = new JsonFile(join(path, 'agent.json'));
    this.stdout = join(path, 'stdout');
    this.stderr = join(path, 'stderr');
    this.stdin = join(path, 'stdin');
    this.pipe = join(path, 'stdout.pipe');
    this.calls = join(path, 'calls.ndjson');
    this.mcpConfig = join(path, 'mcp.json');
    this.home = join(path, 'home');
    this.turn = join(path, 'turn');
    this.progress = new JsonFile(join(this.turn, 'progress.json'));
    this.outbox = join(this.turn, 'outbox.ndjson');
    this.acknowledged = join(this.turn, 'acknowledged');
  }
}
