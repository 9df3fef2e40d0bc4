import type { Time } from './time.js';

export interface Dependency {
  id: string;
  revision: number;
  state: 'open' | 'done' | 'cancelled';
}

/** A run that keeps other tasks out of its workspace. */
export interface Holder {
  runId: string;
  /** Only a missing stop proof keeps it held. */
  unproven: boolean;
  /** When its controller was last heard from. Given only if its own task will never ask anyone about a silence. */
  heardAt?: Time;
}

export interface WorkspaceReading {
  /** The revision of the workspace's newest claim, when that claim names this task. */
  claim: number | null;
  /** Another task's run, if one holds the workspace. */
  holder: (Holder & { taskId: string; revision: number }) | null;
}

/** The time, and what was read from other streams. A decision records it, so it can be decided again. */
export interface Context {
  now: Time;
  /** The head of the task's own stream, plain output included. */
  revision: number;
  dependencies: Dependency[];
  /** Nearest first. */
  ancestors: { id: string; revision: number; paused: boolean }[];
  workspace: WorkspaceReading | null;
  /** Whether the dependencies lead back to this task. It is looked for only while `needsCycleCheck`. */
  cycle: boolean;
}

/** The context of a task that refers to no other stream. */
export const bareContext = (now: Time, revision: number): Context => ({
  now,
  revision,
  dependencies: [],
  ancestors: [],
  workspace: null,
  cycle: false,
});
