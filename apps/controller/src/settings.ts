import type { Program } from './drivers/driver.js';

export interface Notice {
  /** A stable name for what happened. */
  event: string;
  message: string;
  taskId?: string;
  runId?: string;
  /** For an event that a person should look into. */
  warning?: boolean;
}

/** Every path is absolute. */
export interface Settings {
  server: { url: string; token: string; tenant: string | undefined };
  agent: string;
  program: Program;
  stateDir: string;
  dir: string;
  /** Each workspace gets a folder of its own in `dir`. */
  separate: boolean;
  concurrency: number;
  warmMs: number;
  pack?: string;
  credentials?: string;
  finalize?: string;
  /** Finalize runs that another controller left. */
  takeOver: boolean;
}
